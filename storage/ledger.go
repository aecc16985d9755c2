package storage

import (
	"sync"
	"sync/atomic"
	"time"

	"example.org/broker/storage/internal/rawbadger"
)

// logHeaderSize is what precedes a value log's entries.
const logHeaderSize = 20

// ledger knows how much of each value log is dead. Badger learns that only when a compaction happens to
// bring a deletion and its value together, which in a large tree may be never.
type ledger struct {
	internals *internals

	mu     sync.Mutex
	logs   map[uint32]*logAccount
	active uint32 // the logs before it have their size
	sealed int64  // their sum
	edited bool   // since the estimates were saved

	dead, reclaimed, moved atomic.Int64
}

type logAccount struct {
	number uint32
	size   int64 // of its entries; 0 while it is active

	// dead is an estimate, which outlasts a restart in Badger's own file of estimates. certain is the part
	// that was seen to die in this run, entry by entry. Only that can spare a log from being read.
	dead, certain int64

	changedAt, halfDeadAt time.Time
	// emptyAt, unless 0, is a version of the database in which nothing refers to the log.
	emptyAt    uint64
	unreadable bool
}

func (a *logAccount) deadShare() float64 {
	return float64(min(a.dead, a.size)) / float64(max(a.size, 1))
}

func (l *ledger) open(in *internals) {
	l.internals, l.logs, l.active = in, map[uint32]*logAccount{}, in.activeLog()
	for _, number := range in.logNumbers() {
		if number < l.active {
			l.seal(number)
		}
	}
	l.eachEstimate(func(a *logAccount, bytes int64) { a.dead = bytes })
	l.edited = true
}

func (l *ledger) account(number uint32) *logAccount {
	a := l.logs[number]
	if a == nil && number >= l.active {
		a = &logAccount{number: number, changedAt: time.Now()}
		l.logs[number] = a
	}
	return a
}

func (l *ledger) seal(number uint32) {
	a := l.logs[number]
	if a == nil {
		a = &logAccount{number: number}
		l.logs[number] = a
	}
	a.size, a.changedAt = max(int64(len(l.internals.valueLog(number).Data))-logHeaderSize, 0), time.Now()
	l.sealed += a.size
}

// eachEstimate visits what Badger's file says about the sealed logs.
func (l *ledger) eachEstimate(visit func(*logAccount, int64)) {
	l.internals.discards.Lock()
	defer l.internals.discards.Unlock()
	l.internals.discards.Iterate(func(number, bytes uint64) {
		if a := l.logs[uint32(number)]; a != nil && a.number < l.active {
			visit(a, int64(min(bytes, uint64(2*a.size))))
		}
	})
}

// bury notes that entries have been deleted or written anew. It must not be told of one twice.
func (l *ledger) bury(entries []rawbadger.Pointer) {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, at := range entries {
		if a := l.account(at.Log); a != nil {
			a.dead, a.certain, a.changedAt, l.edited = a.dead+int64(at.Size), a.certain+int64(at.Size), now, true
		}
	}
}

func (l *ledger) deadIn(a *logAccount) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return a.dead
}

func (l *ledger) allDied(a *logAccount) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return a.certain == a.size
}

// correct replaces a log's estimate with what reading it showed.
func (l *ledger) correct(a *logAccount, alive int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a.dead, a.changedAt, l.edited = a.size-alive, time.Now(), true
	l.internals.discards.Update(a.number, -1)
}

// close forgets a log that is gone.
func (l *ledger) close(a *logAccount) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.logs, a.number)
	l.sealed -= a.size
	l.reclaimed.Add(a.size)
}

// refresh takes in the logs that were sealed since, and returns how many there are and their size.
func (l *ledger) refresh() (logs, bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for active := l.internals.activeLog(); l.active < active; l.active++ {
		l.seal(l.active)
	}
	l.account(l.active)
	return int64(len(l.logs)), l.sealed + int64(l.internals.logEnd.Load())
}

// save makes the estimates durable.
func (l *ledger) save() error {
	discards := l.internals.discards
	l.mu.Lock()
	l.internals.pruneDiscards(len(l.logs), func(log uint32) bool { return l.logs[log] != nil })
	// Compactions add to the file what it may have from us already, so half of it is a lower bound. That
	// finds the deaths that a crash kept us from saving.
	l.eachEstimate(func(a *logAccount, bytes int64) { a.dead = max(a.dead, bytes/2) })
	var dead int64
	for _, a := range l.logs {
		if dead += min(a.dead, max(a.size, a.certain)); l.edited && a.dead > 0 {
			discards.Update(a.number, max(a.dead-discards.Update(a.number, 0), 0))
		}
	}
	l.dead.Store(dead)
	edited := l.edited
	l.edited = false
	l.mu.Unlock()
	if !edited {
		return nil
	}
	discards.Lock()
	defer discards.Unlock()
	return discards.Sync()
}

// sealedLogs visits the logs that no longer change, holding the lock.
func (l *ledger) sealedLogs(visit func(*logAccount)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.logs {
		if a.number < l.active {
			visit(a)
		}
	}
}
