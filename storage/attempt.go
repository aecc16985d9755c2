package storage

import (
	"errors"
	"slices"
)

// ErrMiss says that some work was broken off, before it changed anything, because it needs a chunk from
// the disk. It is to be done again once its Attempt is Ready.
var ErrMiss = errors.New("a chunk is not in memory")

// Each try starts from the beginning, and holds all that the earlier ones read. Past either limit the
// work waits for the disk where it is, so it ends however little the cache holds.
const (
	maxMisses = 16
	maxHeld   = 8 << 20
)

// Attempt is one piece of work, such as a command, through all its tries. The zero value is a new one.
type Attempt struct {
	// Undoable, if set, is asked at a miss whether the work has had no effect that Chunks does not know of.
	Undoable func() bool

	held   []*fetch
	bytes  int64
	misses int
}

// missed is the panic that breaks off a try.
type missed struct{}

// Begin starts a piece of work, or another try at it. If a is nil, the work waits for any chunk that it
// needs. The caller must defer End.
func (cs *Chunks) Begin(a *Attempt) { cs.attempt, cs.altered = a, false }

// End is deferred after Begin. It sets *err to ErrMiss or to a *DamageError if that broke off the work.
func (cs *Chunks) End(err *error) {
	a := cs.attempt
	cs.attempt = nil
	switch cause := recover().(type) {
	case nil:
	case missed:
		*err = ErrMiss
		return
	case *DamageError:
		*err = cause
	default:
		panic(cause)
	}
	if a != nil && (a.misses > 0 || len(a.held) > 0) {
		cs.GiveUp(a)
	}
}

// Alter says that the data no longer is what it was at Begin. Chains and tables call it by themselves.
// Code that changes a plain field, and may load a node before it next changes one of those, must call it too.
func (cs *Chunks) Alter() { cs.altered = true }

// Altered reports whether Alter was called since Begin.
func (cs *Chunks) Altered() bool { return cs.altered }

// Ready reports whether all that the last try asked for has Arrived.
func (a *Attempt) Ready() bool {
	return !slices.ContainsFunc(a.held, func(ft *fetch) bool { return !ft.arrived })
}

// GiveUp frees what an Attempt holds, and makes it a new one.
func (cs *Chunks) GiveUp(a *Attempt) {
	for _, ft := range a.held {
		ft.holders--
		cs.fetcher.removeIfSpent(ft)
	}
	*a = Attempt{Undoable: a.Undoable}
}

// WithAttempt has an Attempt that missed also wait for what warm has read ahead.
func (cs *Chunks) WithAttempt(a *Attempt, warm func()) {
	first := len(a.held)
	cs.attempt, cs.altered = a, true // so that it cannot miss
	func() {
		defer CatchDamage(new(error)) // the command that needs the node will report it
		warm()
	}()
	cs.attempt = nil
	for _, ft := range a.held[first:] {
		cs.fetcher.await(ft)
	}
}

// hold keeps a fetch for the next try, if there can be one. a may be nil.
func (a *Attempt) hold(ft *fetch) {
	if a != nil && a.mayRetry() && !slices.Contains(a.held, ft) {
		a.held, a.bytes = append(a.held, ft), a.bytes+ft.size
		ft.holders++
	}
}

func (a *Attempt) mayRetry() bool {
	const most = 1024 // of small chunks
	return a.misses < maxMisses && a.bytes < maxHeld && len(a.held) < most
}

// mayMiss reports whether the running work can be broken off for a chunk. One that is not requested yet
// needs room, though a few small ones always have it.
func (cs *Chunks) mayMiss(requested bool, size int) bool {
	const few = 256
	a, f := cs.attempt, &cs.fetcher
	return a != nil && f.limit > 0 && !cs.altered && a.mayRetry() &&
		(requested || f.bytes < 2*cs.maxFetched() || size <= quickSize && len(f.byID) < few) &&
		(a.Undoable == nil || a.Undoable())
}

// miss breaks off the running work. It waits for what it has had read ahead too, which saves tries.
func (cs *Chunks) miss(ft *fetch) {
	a := cs.attempt
	cs.fetcher.await(ft)
	a.hold(ft)
	for _, held := range a.held {
		cs.fetcher.await(held)
	}
	a.misses++
	cs.stats.Misses++
	panic(missed{})
}
