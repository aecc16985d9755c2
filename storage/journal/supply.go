package journal

import (
	"path/filepath"
	"slices"
	"strconv"
	"sync"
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

// supply prepares files in the background, by renaming released ones or else writing new ones.
//
//	oldest … keepFrom … current … newest: every number between has a file
type supply struct {
	dir     Dir
	poke    chan struct{}
	quit    chan struct{}
	stopped chan struct{}

	mu                                sync.Mutex
	grew                              sync.Cond
	oldest, keepFrom, current, newest uint64
	released                          bool
	err                               error
}

// newSupply takes over the files from oldest on, up to the first gap, and removes any others.
func newSupply(dir Dir, oldest, current uint64) (*supply, error) {
	names, err := dir.FS.List(dir.Path)
	if err != nil {
		return nil, err
	}
	s := &supply{
		dir: dir, poke: make(chan struct{}, 1), quit: make(chan struct{}), stopped: make(chan struct{}),
		oldest: oldest, keepFrom: oldest, current: current, newest: oldest - 1,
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
	for s.newest <= number && s.err == nil {
		s.grew.Wait()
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
	for err := error(nil); err == nil; {
		select {
		case <-s.quit:
			return
		case <-s.poke:
			err = s.replenish()
		case <-time.After(trimAfter):
			err = s.trim()
		}
		s.mu.Lock()
		s.err = err
		s.grew.Broadcast()
		s.mu.Unlock()
	}
}

// replenish recycles all released files, or else makes one if there are too few.
func (s *supply) replenish() (err error) {
	s.mu.Lock()
	keepFrom, current, newest := s.keepFrom, s.current, s.newest
	s.mu.Unlock()

	switch {
	case s.oldest < keepFrom:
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
	case newest < current+minAhead:
		newest++
		err = disk.Replace(s.dir.FS, s.dir.file(newest), s.fillWithZeros)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newest = newest
	s.wake()
	return nil
}

func (s *supply) fillWithZeros(f disk.File) error {
	for offset := int64(0); offset < s.dir.FileSize; offset += int64(len(zeros)) {
		if _, err := f.WriteAt(zeros[:min(int64(len(zeros)), s.dir.FileSize-offset)], offset); err != nil {
			return err
		}
	}
	return nil
}

var zeros [1 << 20]byte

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
