package storage

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/broker/internal/host"
)

const (
	// minFetched is the memory for chunks that were read ahead, however small the budget is.
	minFetched = 4 << 20
	maxReaders = 8

	maxCredit = 4 * time.Millisecond
	quickSize = 128 << 10
)

// QuickRead tells reads from the kernel's page cache, which take less time than handing them to another goroutine.
// Each read earns so much credit, less the time that it took. While there is more than half of maxCredit, a chunk
// of up to quickSize is read on the spot. So a slow disk delays the loop by one read at most in some dozens of
// quick ones. A test sets it to 0, before it opens a store, to have any disk count as slow.
var QuickRead = 100 * time.Microsecond

// fetch is a chunk that is read in the background. It is known by its ID alone, so it does not matter
// what becomes of the node meanwhile.
type fetch struct {
	id      uint64
	size    int64 // an estimate
	holders int   // the Attempts that need it to stay
	arrived bool  // the loop has seen that it is done
	spent   bool  // it goes with its last holder

	started, awaited bool // guarded by fetcher.mu

	done     chan struct{} // closed once contents and err are set
	contents []byte
	err      error
}

// fetcher reads chunks on goroutines of its own, and keeps them until they are loaded. It does nothing
// unless it was started.
type fetcher struct {
	read func(id uint64) ([]byte, error)
	wake func()

	byID   map[uint64]*fetch
	oldest []uint64 // in order of their request; also some that have left
	bytes  int64

	credit  atomic.Int64 // a time.Duration
	began   time.Time
	running sync.WaitGroup

	mu             sync.Mutex
	urgent, ahead  []*fetch // to be read; also some that were started out of turn
	finished       []*fetch // those that were awaited
	readers, limit int
	anyFinished    atomic.Bool
}

// startFetching lets chunks be read in the background. wake is called when Arrived has news.
func (cs *Chunks) startFetching(wake func()) {
	f := &cs.fetcher
	f.read, f.wake, f.byID, f.began = cs.read, wake, map[uint64]*fetch{}, time.Now()
	// One core is left for the loop: a reader keeps its own busy whenever the kernel has the pages.
	f.limit = min(max(host.Cores()-1, 1), maxReaders)
	f.anyFinished.Store(true) // for those that waited for a fetcher before this one
	wake()
}

// stopFetching returns once nothing is being read, and leaves every Attempt Ready.
func (cs *Chunks) stopFetching() {
	f := &cs.fetcher
	f.mu.Lock()
	f.limit = 0
	f.mu.Unlock()
	f.running.Wait()
	for _, ft := range f.byID {
		ft.arrived = true
	}
}

// InterceptReads has a test decide, before each read of a chunk and on the goroutine that reads, how long
// it takes and whether it fails. It must be called before anything is read in the background.
func (cs *Chunks) InterceptReads(before func(id uint64) error) {
	read := cs.read
	cs.read = func(id uint64) ([]byte, error) {
		if err := before(id); err != nil {
			return nil, err
		}
		return read(id)
	}
	cs.fetcher.read, cs.readUnchecked = cs.read, nil
}

// ReadAhead has a stored node that is not in memory read in the background, because it is about to be
// loaded. size estimates its stored form. It reports false if there is no room for that.
func (cs *Chunks) ReadAhead(n Node, size int) bool {
	f, id := &cs.fetcher, n.chunk().source()
	if f.byID[id] != nil {
		return true
	}
	if f.limit == 0 || !f.makeRoom(cs.maxFetched()-int64(size)) {
		return false
	}
	ft := f.add(id, size)
	f.enqueue(&f.ahead, ft)
	cs.attempt.hold(ft)
	return true
}

// Fetched reports whether Load would find the node's contents read already.
func (cs *Chunks) Fetched(n Node) bool {
	ft := cs.fetcher.byID[n.chunk().source()]
	return ft != nil && ft.isDone() && ft.err == nil
}

func (cs *Chunks) maxFetched() int64 { return max(cs.cache.window()/8, minFetched) }

// obtain returns a chunk's contents, and whether they were read in the background. If that means waiting
// for the disk and the running Attempt allows it, it panics with a miss instead.
func (cs *Chunks) obtain(id uint64, size int) (contents []byte, fetched bool, err error) {
	f := &cs.fetcher
	ft := f.byID[id]
	switch {
	case ft == nil && size <= quickSize && f.isQuick():
	case ft != nil && (ft.arrived || ft.holders == 0 && ft.isDone()): // nobody overtakes those who waited
	case cs.mayMiss(ft != nil, size):
		if ft == nil {
			ft = f.add(id, size)
		}
		cs.miss(ft)
	}
	if ft == nil {
		contents, err = f.timed(cs.read, id)
		return contents, false, err
	}
	if f.claim(ft) {
		f.perform(ft)
	}
	<-ft.done
	cs.attempt.hold(ft)
	ft.arrived, ft.spent = true, true
	f.removeIfSpent(ft)
	return ft.contents, true, ft.err
}

func (ft *fetch) isDone() bool {
	select {
	case <-ft.done:
		return true
	default:
		return false
	}
}

func (f *fetcher) add(id uint64, size int) *fetch {
	ft := &fetch{id: id, size: int64(size), done: make(chan struct{})}
	f.byID[id] = ft
	f.bytes += ft.size
	if len(f.oldest) > 2*len(f.byID)+1024 {
		f.oldest = slices.DeleteFunc(f.oldest, func(id uint64) bool { return f.byID[id] == nil })
	}
	f.oldest = append(f.oldest, id)
	return ft
}

// forget lets go of a chunk that will not be loaded again.
func (f *fetcher) forget(id uint64) {
	if ft := f.byID[id]; ft != nil {
		ft.spent = true
		f.removeIfSpent(ft)
	}
}

// withdraw is forget for a chunk whose node may now change the memory that it was given. A patch can still ask
// for that chunk, and must not get the same.
func (f *fetcher) withdraw(id uint64) {
	if ft := f.byID[id]; ft != nil && ft.arrived {
		delete(f.byID, id)
		f.bytes -= ft.size
	}
	f.forget(id)
}

func (f *fetcher) removeIfSpent(ft *fetch) {
	if ft.spent && ft.holders == 0 && f.byID[ft.id] == ft {
		f.claim(ft) // it need not be read any more
		delete(f.byID, ft.id)
		f.bytes -= ft.size
	}
}

// makeRoom gives up the oldest chunks that nobody came for, and reports whether at most so many bytes are left.
func (f *fetcher) makeRoom(bytes int64) bool {
	for bytes >= 0 && f.bytes > bytes && len(f.oldest) > 0 {
		if ft := f.byID[f.oldest[0]]; ft != nil && ft.holders == 0 && !ft.isDone() {
			break // the disk is behind already
		}
		f.forget(f.oldest[0])
		f.oldest = f.oldest[1:]
	}
	return f.bytes <= bytes
}

// claim reports whether the caller is the first to take on a fetch.
func (f *fetcher) claim(ft *fetch) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := !ft.started
	ft.started = true
	return first
}

// await has a fetch read before those that nobody waits for, and Arrived tell of it.
func (f *fetcher) await(ft *fetch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case ft.arrived || ft.awaited:
	case ft.isDone():
		ft.awaited = true
		f.announce(ft)
	default:
		ft.awaited = true
		f.push(&f.urgent, ft)
	}
}

func (f *fetcher) enqueue(queue *[]*fetch, ft *fetch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.push(queue, ft)
}

// push and announce need the lock.
func (f *fetcher) push(queue *[]*fetch, ft *fetch) {
	if *queue = append(*queue, ft); f.readers < f.limit {
		f.readers++
		f.running.Go(f.readQueued)
	}
}

func (f *fetcher) announce(ft *fetch) {
	f.finished = append(f.finished, ft)
	if !f.anyFinished.Swap(true) {
		f.wake()
	}
}

func (f *fetcher) readQueued() {
	for ft := f.next(); ft != nil; ft = f.next() {
		f.perform(ft)
	}
}

// next claims the most pressing fetch. If there is none, the reader must end.
func (f *fetcher) next() *fetch {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, queue := range [...]*[]*fetch{&f.urgent, &f.ahead} {
		for len(*queue) > 0 && f.limit > 0 {
			ft := (*queue)[0]
			if (*queue)[0], *queue = nil, (*queue)[1:]; !ft.started {
				ft.started = true
				return ft
			}
		}
	}
	f.readers--
	return nil
}

func (f *fetcher) perform(ft *fetch) {
	ft.contents, ft.err = f.timed(f.read, ft.id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if close(ft.done); ft.awaited {
		f.announce(ft)
	}
}

// timed reads a chunk, and notes whether that was quick.
func (f *fetcher) timed(read func(uint64) ([]byte, error), id uint64) ([]byte, error) {
	start := f.startTiming()
	contents, err := read(id)
	if len(contents) <= quickSize {
		f.stopTiming(start)
	}
	return contents, err
}

// startTiming reads only the monotonic clock, where time.Now reads two.
func (f *fetcher) startTiming() time.Duration { return time.Since(f.began) }

// stopTiming may overwrite another reader's change of the credit, which does no harm.
func (f *fetcher) stopTiming(start time.Duration) {
	credit := time.Duration(f.credit.Load()) + QuickRead - (time.Since(f.began) - start)
	f.credit.Store(int64(min(max(credit, 0), maxCredit)))
}

func (f *fetcher) isQuick() bool { return f.credit.Load() > int64(maxCredit/2) }

// Arrived reports whether any Attempt may have become Ready since the last call.
func (cs *Chunks) Arrived() bool {
	f := &cs.fetcher
	if !f.anyFinished.Load() {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, ft := range f.finished {
		ft.arrived = true
	}
	f.finished = nil
	f.anyFinished.Store(false)
	return true
}
