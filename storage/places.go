package storage

import (
	"os"
	"sync"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/internal/rawbadger"
)

// placeSlots is enough for 1 GB of the smallest segments, and takes 4 MB.
const placeSlots = 1 << 18

// places remembers where in the value logs chunks were last written or found. Reading from there takes one
// system call, where Badger searches its index and faults pages in (BenchmarkRead).
//
// A place is only a hint, and may be out of date. What is read must pass the chunk's checksum, which
// covers its ID, and on any failure Badger is asked. Any goroutine may use it.
type places struct {
	mu    sync.Mutex
	slots *[placeSlots]place // by ID
	logs  map[uint32]*os.File
}

// place is that of a chunk in one part, with its checksum.
type place struct {
	lap               uint32 // of the ID round the slots
	log, offset, size uint32
}

func (p *places) note(id uint64, kind byte, value rawbadger.Pointer) {
	if kind == morePartsFollow || kind == paddedPart {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots, p.logs = new([placeSlots]place), map[uint32]*os.File{}
	}
	p.slots[id%placeSlots] = place{uint32(id / placeSlots), value.Log, value.Offset, value.Size}
}

// placeOf returns a nil file for a chunk that has no known place.
func (c *chunkDB) placeOf(id uint64) (log *os.File, at place) {
	p := &c.places
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		return nil, at
	}
	if at = p.slots[id%placeSlots]; at.size == 0 || at.lap != uint32(id/placeSlots) {
		return nil, at
	}
	if log = p.logs[at.log]; log == nil {
		if log = c.internals.valueLogFile(at.log); log != nil {
			p.logs[at.log] = log
		}
	}
	return log, at
}

// forget precedes the deletion of a chunk. Its bytes stay until its value log goes, which would hide any use of it
// for so long.
func (p *places) forget(id uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots != nil && p.slots[id%placeSlots].lap == uint32(id/placeSlots) {
		p.slots[id%placeSlots] = place{}
	}
}

// forgetLog follows the removal of a value log.
func (p *places) forgetLog(number uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.logs, number)
}

// notePlaces follows a commit, which wrote to one value log from an offset on.
func (c *chunkDB) notePlaces(log, from uint32) {
	written := c.internals.valueLog(log).Data
	if log == c.internals.activeLog() {
		written = written[:c.internals.logEnd.Load()]
	}
	_ = rawbadger.Guard(func() error { // it only leaves some places unknown
		for it, value := range rawbadger.Values(log, written, from) {
			if id, part, isChunk := parsePartKey(it.Key()); isChunk && part == 0 {
				c.places.note(id, it.UserMeta(), value)
			}
		}
		return nil
	})
}

// notePlace follows the reading of a chunk's first part, which has the given size.
func (c *chunkDB) notePlace(id uint64, item *badger.Item, size int) {
	if at, inLog := rawbadger.PointerOf(item); inLog && size > 0 {
		c.places.note(id, item.UserMeta(), at.Value(size))
	}
}

// readFromPlace returns a chunk's contents, if they are where they last were.
func (c *chunkDB) readFromPlace(id uint64) (contents []byte, found bool) {
	log, at := c.placeOf(id)
	if log == nil {
		return nil, false
	}
	stored := c.slabs.get(int(at.size))[:at.size]
	if _, err := log.ReadAt(stored, int64(at.offset)); err != nil {
		return nil, false
	}
	return verifyChunk(id, stored)
}

// readUnchecked fills a buffer from an offset into the place of a chunk. The caller must verify the bytes.
func (c *chunkDB) readUnchecked(id uint64, offset int, buffer []byte) (found bool) {
	log, at := c.placeOf(id)
	if log == nil {
		return false
	}
	_, err := log.ReadAt(buffer, int64(at.offset)+int64(offset))
	return err == nil
}
