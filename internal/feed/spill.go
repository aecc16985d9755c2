package feed

import (
	"errors"
	"os"
)

var errNoRoom = errors.New("the disk is nearly full")

// spill is the file that holds a feed's first blocks. It has no name, so not even a crash leaves it behind.
type spill struct {
	dir     string
	surplus func() int64
	err     error    // of a move since the last Release; none is tried until the next
	file    *os.File // nil unless it is needed
	blocks  int      // how many of the feed's are in it
	slots   int64
	vacant  []int64
	busy    bool // a goroutine is moving blocks to it
}

// forget follows the loss of the feed's first block.
func (s *spill) forget(first block) {
	if first.bytes == nil {
		s.blocks--
		s.vacant = append(s.vacant, first.slot)
	}
}

func (s *spill) takeSlot() (slot int64) {
	if last := len(s.vacant) - 1; last >= 0 {
		slot, s.vacant = s.vacant[last], s.vacant[:last]
		return slot
	}
	s.slots++
	return s.slots - 1
}

func (f *Feed) overfull() bool {
	return f.err == nil && f.spill.err == nil && int64(len(f.blocks)-f.spill.blocks)*blockSize > f.limits.Backlog+memorySlack
}

// tendFile starts to fill the file, or gives it up, if it is time to. The lock must be held.
func (f *Feed) tendFile() {
	switch s := &f.spill; {
	case s.busy:
	case f.overfull():
		s.busy = true
		go f.fillFile()
	case s.file != nil && (s.blocks == 0 || f.err != nil):
		go s.file.Close() // freeing gigabytes takes a while
		s.file, s.slots, s.vacant = nil, 0, nil
	}
}

func (f *Feed) fillFile() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.overfull() {
		f.spill.err = f.moveBlock()
	}
	f.spill.busy = false
	f.tendFile()
}

// moveBlock moves the first block that is in memory. It lets go of the lock while it writes.
func (f *Feed) moveBlock() (err error) {
	s := &f.spill
	offset, contents := f.start+int64(s.blocks)*blockSize, f.blocks[s.blocks].bytes
	file, slot := s.file, s.takeSlot()
	f.mu.Unlock()
	if s.surplus() < blockSize { // even for a vacant slot: the store may need the others back
		err = errNoRoom
	} else if file == nil {
		if file, err = os.CreateTemp(s.dir, ".replicas-"); err == nil {
			err = os.Remove(file.Name())
		}
	}
	if err == nil {
		_, err = file.WriteAt(contents, slot*blockSize)
	}
	f.mu.Lock()
	if s.file = file; err != nil || offset < f.start {
		s.vacant = append(s.vacant, slot)
		return err
	}
	f.blocks[s.blocks] = block{slot: slot}
	s.blocks++
	return nil
}
