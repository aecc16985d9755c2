package storage

import (
	"sync"
	"sync/atomic"
	"time"

	"example.org/broker/storage/internal/rawbadger"
)

// ledger knows how much of each value log is dead. Badger learns that only when a compaction happens to
// bring a deletion and its value together, which in a large tree may be never.
type ledger struct {
	internals *internals

	mu     sync.Mutex
	logs   map[uint32]*logAccount
	active uint32 // the logs before it have their size
	sealed int64  // their sum
	weight uint64 // the sum of their logWeight

	dead, reclaimed, moved atomic.Int64
}

type logAccount struct {
	number uint32
	size   int64 // of its entries; 0 while it is active
	// dead is never too high. It lacks what died in earlier runs until the reclaimer has counted that.
	dead int64

	// paced is what was dead at pacedAt. Both move on whenever another tenth of the log has died.
	paced               int64
	pacedAt, halfDeadAt time.Time
	// emptyAt, unless 0, is a version of the database in which nothing refers to the log.
	emptyAt    uint64
	unreadable bool
}

func (a *logAccount) deadShare() float64 { return float64(a.dead) / float64(max(a.size, 1)) }

func (l *ledger) open(in *internals) {
	l.internals, l.logs, l.active = in, map[uint32]*logAccount{}, in.activeLog()
	for _, number := range in.logNumbers() {
		if number < l.active {
			l.seal(number)
		}
	}
}

// account, seal, advance and addDead need the lock.
func (l *ledger) account(number uint32) *logAccount {
	if l.logs[number] == nil {
		l.logs[number] = &logAccount{number: number}
	}
	return l.logs[number]
}

func (l *ledger) seal(number uint32) {
	a := l.account(number)
	a.size, a.pacedAt = max(int64(len(l.internals.valueLog(number).Data))-rawbadger.LogHeaderSize, 0), time.Now()
	l.sealed += a.size
	l.weight += logWeight(number, a.size)
}

// advance takes in the logs that were sealed since the last call.
func (l *ledger) advance() {
	for active := l.internals.activeLog(); l.active < active; l.active++ {
		l.seal(l.active)
	}
	l.account(l.active)
}

func (l *ledger) addDead(a *logAccount, bytes int64) {
	l.dead.Add(bytes)
	if a.dead += bytes; a.dead-a.paced > a.size/10 {
		a.paced, a.pacedAt = a.dead, time.Now()
	}
}

// bury notes that entries have been deleted or written anew. It must not be told of one twice.
func (l *ledger) bury(entries []rawbadger.Pointer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advance()
	for _, at := range entries {
		if a := l.logs[at.Log]; a != nil {
			l.addDead(a, int64(at.Size))
		}
	}
}

// aliveIn is never too low.
func (l *ledger) aliveIn(a *logAccount) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return a.size - a.dead
}

// close forgets a log that is gone.
func (l *ledger) close(a *logAccount) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.logs, a.number)
	l.sealed -= a.size
	l.weight -= logWeight(a.number, a.size)
	l.dead.Add(-a.dead)
	l.reclaimed.Add(a.size)
}

// extent returns how many logs there are, and their size.
func (l *ledger) extent() (logs, bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advance()
	return int64(len(l.logs)), l.sealed + int64(l.internals.logEnd.Load())
}

// census must not be called while a transaction is being written.
func (l *ledger) census() census {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advance()
	return census{active: l.active, end: int64(l.internals.logEnd.Load()), weight: l.weight}
}

// sealedLogs visits the logs that no longer change, holding the lock.
func (l *ledger) sealedLogs(visit func(*logAccount)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advance()
	for _, a := range l.logs {
		if a.number < l.active {
			visit(a)
		}
	}
}
