package journal

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"example.org/broker/storage/disk"
)

// The supply keeps at least minAhead files ready beyond the one in use, and at most surplus more than the
// last checkpoint released. It falls back to minAhead once the writer has stayed in one file for trimAfter.
const (
	minAhead  = 2
	surplus   = 16
	trimAfter = 10 * time.Second
)

// retryAfter is how soon a supply that could not get a file tries again.
const retryAfter = 50 * time.Millisecond

// Room is the journal's share of a disk that may fill up.
type Room interface {
	// Claim returns why a file of the size should not be made now. It is urgent if the journal cannot go on
	// without it.
	Claim(size int64, urgent bool) error
	// Tight reports whether spare files are better removed.
	Tight() bool
	// Patience is how long a write waits for a file that there is no room for.
	Patience() time.Duration
}

// anyRoom is for a journal that has the disk to itself.
type anyRoom struct{}

func (anyRoom) Claim(int64, bool) error { return nil }
func (anyRoom) Tight() bool             { return false }
func (anyRoom) Patience() time.Duration { return 0 }

// Ration is what a journal has to live on while it cannot get another file.
type Ration struct {
	// Left is what can be written without waiting for one.
	Left int64
	// Releasable says that a Release up to the end would bring one, and Released that one is on its way.
	Releasable, Released bool
}

// Starving reports whether the journal cannot get another file. Any goroutine may call it.
func (w *Writer) Starving() bool { return w.supply.starved.Load() }

// Starved is Starving, with what is left if so.
func (w *Writer) Starved() (Ration, bool) {
	s := w.supply
	if !w.Starving() {
		return Ration{}, false
	}
	w.mu.Lock()
	end := w.written
	w.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	// A file is written to only once the next exists.
	left := int64(s.newest-end.File)*w.dir.FileSize - end.Offset
	return Ration{Left: left, Releasable: s.keepFrom < end.File, Released: s.recycled < s.keepFrom}, true
}

// supply prepares files in the background, by renaming released ones or else writing new ones.
//
//	oldest … keepFrom … current … newest: every number between has a file
type supply struct {
	dir     Dir
	poke    chan struct{}
	quit    chan struct{}
	stopped chan struct{}
	starved atomic.Bool

	mu                                sync.Mutex
	grew                              sync.Cond
	oldest, keepFrom, current, newest uint64
	recycled                          uint64 // oldest, as of when newest was last set
	released                          bool
	err                               error
	refusal                           error // why the last try brought no file, if that may pass
}

// newSupply takes over the files from oldest on, up to the first gap, and removes any others.
func newSupply(dir Dir, oldest, current uint64) (*supply, error) {
	names, err := dir.FS.List(dir.Path)
	if err != nil {
		return nil, err
	}
	dir.Room = cmp.Or[Room](dir.Room, anyRoom{})
	s := &supply{
		dir: dir, poke: make(chan struct{}, 1), quit: make(chan struct{}), stopped: make(chan struct{}),
		oldest: oldest, recycled: oldest, keepFrom: oldest, current: current, newest: oldest - 1,
	}
	s.grew.L = &s.mu
	slices.Sort(names)
	for _, name := range names {
		// A reader has been through the files up to the current one.
		if number, _ := strconv.ParseUint(name, 10, 64); number == s.newest+1 && (number <= current || dir.hasFullSize(number)) {
			s.newest++
		} else if err := dir.FS.Remove(filepath.Join(dir.Path, name)); err != nil {
			return nil, err
		}
	}
	go s.run()
	return s, nil
}

func (d Dir) hasFullSize(number uint64) bool {
	f, err := d.FS.Open(d.file(number), disk.Buffered)
	if err != nil {
		return false
	}
	defer f.Close()
	n, _ := f.ReadAt(make([]byte, 1), d.FileSize-1)
	return n == 1
}

// Clear removes every file of a journal that is not open.
func Clear(dir Dir) error {
	names, err := dir.FS.List(dir.Path)
	for _, name := range names {
		if err == nil {
			err = dir.FS.Remove(filepath.Join(dir.Path, name))
		}
	}
	return err
}

// use waits until the file and the one after it exist. So a reader that comes to the end of a file
// always finds another, and knows that one is lost if it does not.
func (s *supply) use(number uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = number
	s.wake()
	for began := time.Now(); s.newest <= number && s.err == nil; {
		if s.grew.Wait(); s.newest <= number && s.refusal != nil && time.Since(began) >= s.dir.Room.Patience() {
			return s.refusal
		}
	}
	return s.err
}

func (s *supply) release(before uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepFrom, s.released = before, true
	s.wake()
}

// needed is the first file that has not been released.
func (s *supply) needed() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keepFrom
}

func (s *supply) wake() {
	select {
	case s.poke <- struct{}{}:
	default:
	}
}

func (s *supply) stop() {
	close(s.quit)
	<-s.stopped
}

func (s *supply) run() {
	defer close(s.stopped)
	for err, refusal := error(nil), error(nil); err == nil; {
		wait := trimAfter
		if refusal != nil {
			wait = retryAfter
		}
		select {
		case <-s.quit:
			return
		case <-s.poke:
			refusal, err = s.replenish()
		case <-time.After(wait):
			if refusal == nil {
				err = s.trim()
			}
			s.wake()
		}
		s.mu.Lock()
		s.err, s.refusal = err, refusal
		s.starved.Store(refusal != nil || s.starved.Load() && s.newest < s.current+minAhead)
		s.grew.Broadcast()
		s.mu.Unlock()
	}
}

// replenish recycles all released files, or else makes one if there are too few.
func (s *supply) replenish() (refusal, err error) {
	s.mu.Lock()
	keepFrom, current, newest := s.keepFrom, s.current, s.newest
	s.mu.Unlock()

	switch {
	case s.oldest < keepFrom:
		newest, err = s.recycle(keepFrom, current, newest)
	case newest < current+minAhead:
		// With this many files, recycling alone keeps the journal going.
		urgent := newest <= current || newest < s.oldest+minAhead
		newest++
		refusal, err = s.make(newest, urgent)
	case s.dir.Room.Tight():
		return nil, s.trim()
	default:
		return nil, nil
	}
	if refusal != nil || err != nil {
		return refusal, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newest, s.recycled = newest, s.oldest
	s.wake()
	return nil, nil
}

func (s *supply) recycle(keepFrom, current, newest uint64) (_ uint64, err error) {
	for last := current + surplus + keepFrom - s.oldest; s.oldest < keepFrom && err == nil; s.oldest++ {
		if newest >= last {
			err = s.dir.FS.Remove(s.dir.file(s.oldest))
		} else {
			newest++
			err = s.dir.FS.Rename(s.dir.file(s.oldest), s.dir.file(newest))
		}
	}
	if err == nil {
		err = s.dir.FS.SyncDir(s.dir.Path)
	}
	return newest, err
}

// make writes a new file. One that did not fit held nothing, so it is safe to begin it again later.
func (s *supply) make(number uint64, urgent bool) (refusal, err error) {
	if refusal := s.dir.Room.Claim(s.dir.FileSize, urgent); refusal != nil {
		return refusal, nil
	}
	path := s.dir.file(number)
	if err = disk.Replace(s.dir.FS, path, func(f disk.File) error { return disk.Zero(f, s.dir.FileSize) }); !disk.IsFull(err) {
		return nil, err
	}
	_ = s.dir.FS.Remove(path + disk.TempSuffix) // it may not have come to exist
	return err, nil
}

// trim removes spare files. It waits for a release: until then a reader may follow a batch that the last
// run left torn into any of them.
func (s *supply) trim() error {
	s.mu.Lock()
	surplus := s.newest
	if s.released {
		s.newest = min(s.newest, s.current+minAhead)
	}
	kept := s.newest
	s.mu.Unlock()
	for ; surplus > kept; surplus-- {
		if err := s.dir.FS.Remove(s.dir.file(surplus)); err != nil {
			return err
		}
	}
	return nil
}
