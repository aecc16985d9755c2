package web

import (
	"hash/maphash"
	"net/netip"
	"sync"
	"time"

	"example.org/broker/internal/inproc"
)

// An address may give freeGuesses wrong passwords, and then one in each guessInterval.
const (
	freeGuesses   = 10
	guessInterval = 6 * time.Second
)

const errThrottled inproc.Error = "THROTTLED Too many wrong passwords came from this address. Try again in a few seconds."

// attempts slows down the guessing of passwords. Addresses share a fixed number of accounts, so that
// no number of them takes more memory or makes it forget one.
type attempts struct {
	seed     maphash.Seed
	accounts [1024]struct {
		sync.Mutex
		clearAt time.Time // when its wrong guesses will all have been forgiven
	}
}

func newAttempts() *attempts { return &attempts{seed: maphash.MakeSeed()} }

// try calls guess unless the address must wait. An address's guesses take turns.
func (a *attempts) try(from netip.Addr, now time.Time, guess func() (wrong bool)) (allowed bool) {
	if from = from.Unmap(); from.Is6() {
		from = netip.PrefixFrom(from, 64).Masked().Addr() // one host may have all of these
	}
	account := &a.accounts[maphash.Comparable(a.seed, from)%uint64(len(a.accounts))]
	account.Lock()
	defer account.Unlock()
	owed := max(account.clearAt.Sub(now), 0)
	if owed > (freeGuesses-1)*guessInterval {
		return false
	}
	if guess() {
		account.clearAt = now.Add(owed + guessInterval)
	}
	return true
}
