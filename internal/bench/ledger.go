package bench

import (
	"errors"
	"fmt"
	"time"

	"example.org/broker/internal/histogram"
)

// The ways in which a server can fail the check.
var (
	errLost       = errors.New("lost")
	errDuplicated = errors.New("duplicated")
	errCorrupted  = errors.New("corrupted")
	errReordered  = errors.New("out of order")
	errEarly      = errors.New("early")
)

const pageSize = 4096

// A ledger numbers the messages that go out and checks that each comes back
// intact, exactly once for every member of the audience. Competing consumers
// are an audience of one; each subscriber is a member of its own.
type ledger struct {
	payloads
	audience int
	ordered  bool // messages must arrive as they were sent; needs an audience of one
	punctual bool // messages are issued with the time at which they are due

	// pages[i] covers the messages from i*pageSize, and is nil once they have
	// all arrived: memory follows the backlog, not the length of the run.
	pages []*page

	sent         uint64
	delivered    uint64
	lastDelivery time.Duration
	latency      histogram.Histogram
}

type page struct {
	missing int      // deliveries still to come
	seen    []uint64 // pageSize bits for each member of the audience
	sentAt  [pageSize]time.Duration
}

// issue appends the payload of a new message to out.
func (l *ledger) issue(out []byte, sentAt time.Duration) []byte {
	number := l.sent
	l.sent++
	if number%pageSize == 0 {
		bits := l.audience * pageSize
		l.pages = append(l.pages, &page{missing: bits, seen: make([]uint64, bits/64)})
	}
	l.pages[number/pageSize].sentAt[number%pageSize] = sentAt
	return l.append(out, number)
}

// deliver records that payload reached a member of the audience.
func (l *ledger) deliver(member int, payload []byte, now time.Duration) error {
	number := numberOf(payload)
	if number >= l.sent || !l.intact(payload, number) {
		return fmt.Errorf("a message was %w: nothing like %.24x... was sent", errCorrupted, payload)
	}
	p, slot := l.pages[number/pageSize], number%pageSize
	word, bit := (uint64(member)*pageSize+slot)/64, uint64(1)<<(slot%64)
	if p == nil || p.seen[word]&bit != 0 {
		return fmt.Errorf("message %d was %w", number, errDuplicated)
	}
	if l.ordered && number != l.delivered {
		return fmt.Errorf("message %d came %w, in place of %d", number, errReordered, l.delivered)
	}
	if l.punctual && now < p.sentAt[slot] {
		return fmt.Errorf("message %d came %v %w", number, p.sentAt[slot]-now, errEarly)
	}
	p.seen[word] |= bit
	if p.missing--; p.missing == 0 {
		l.pages[number/pageSize] = nil
	}
	l.delivered++
	l.lastDelivery = now
	l.latency.Record(now - p.sentAt[slot])
	return nil
}

// owes reports whether a message from before the given time has yet to reach an audience of one.
func (l *ledger) owes(before time.Duration) bool {
	for number := range l.sent {
		p, slot := l.pages[number/pageSize], number%pageSize
		if p != nil && p.seen[slot/64]&(1<<(slot%64)) == 0 && p.sentAt[slot] < before {
			return true
		}
	}
	return false
}

// missing returns the number of deliveries still to come.
func (l *ledger) missing() uint64 {
	return l.sent*uint64(l.audience) - l.delivered
}
