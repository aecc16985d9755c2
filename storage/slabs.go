package storage

import (
	"math/bits"
	"slices"
	"sync"
	"testing"
)

// Slabs come in four sizes for each doubling, from minSlab to maxSlab.
const (
	minSlab     = 256
	maxSlab     = 32 << 10
	slabClasses = 29

	// slabsPerClass bounds the free ones of each size, and so all to 7 MB.
	slabsPerClass = 32
)

// slabPool keeps the memory of segments that are gone for the next ones. Every byte that passes through a
// queue would otherwise be allocated, cleared and collected, in memory that the processor's cache has long
// let go of. Any goroutine may use it. A nil pool keeps nothing.
type slabPool struct {
	mu   sync.Mutex
	free [slabClasses][][]byte
}

// classBelow returns the class of the largest slabs that have at most size bytes, which is at least minSlab.
func classBelow(size int) int {
	doublings := bits.Len(uint(size/minSlab)) - 1
	return 4*doublings + size>>doublings/(minSlab/4) - 4
}

func classSize(class int) int { return (4 + class%4) * (minSlab / 4) << (class / 4) }

// classFor returns the class of the smallest slabs that hold size bytes, if those are pooled.
func classFor(size int) (class int, pooled bool) {
	if size <= minSlab || size > maxSlab {
		return 0, size == minSlab
	}
	return classBelow(size-1) + 1, true
}

// take returns an empty slab with room for size bytes, or nil if none is free.
func (p *slabPool) take(size int) (slab []byte) {
	class, pooled := classFor(size)
	if p == nil || !pooled {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if free := p.free[class]; len(free) > 0 {
		last := len(free) - 1
		slab, free[last], p.free[class] = free[last], nil, free[:last]
	}
	return slab
}

// get returns an empty slice with room for size bytes, and up to a quarter more.
func (p *slabPool) get(size int) []byte {
	if slab := p.take(size); slab != nil {
		return slab
	}
	if class, pooled := classFor(size); pooled {
		size = classSize(class)
	}
	return slices.Grow([]byte(nil), size)
}

func isPooled(slab []byte) bool { return minSlab <= cap(slab) && cap(slab) <= maxSlab }

// put takes memory that nobody reads any more.
func (p *slabPool) put(slabs ...[]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, slab := range slabs {
		if testing.Testing() {
			poison(slab[:cap(slab)])
		}
		if !isPooled(slab) {
			continue
		}
		if free := &p.free[classBelow(cap(slab))]; len(*free) < slabsPerClass {
			*free = append(*free, slab[:0])
		}
	}
}

// poison makes whoever kept a slice for too long fail each time, and not only when its slab is used again.
func poison(slab []byte) {
	const pattern = "\xde\xad retired slab "
	for n := copy(slab, pattern); n < len(slab); n *= 2 {
		copy(slab[n:], slab[:n])
	}
}

func (p *slabPool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.free[:])
}

// Slab returns an empty slice with room for size bytes, and up to a quarter more.
func (cs *Chunks) Slab(size int) []byte { return cs.slabs.get(size) }

// Retire gives up memory that a node had from Slab, or as its own stored form. The contents stay as they are
// until ReuseRetired, and so at least until the running command ends.
func (cs *Chunks) Retire(of *Chunk, slab []byte) {
	if cs.fetcher.byID[of.id] == nil { // a fetch that an Attempt holds would hand out the same memory again
		cs.retire(slab)
	}
}

func (cs *Chunks) retire(slab []byte) {
	if cs.inStore() && len(cs.retired) < 2*slabsPerClass && (isPooled(slab) || testing.Testing()) {
		cs.retired = append(cs.retired, slab)
	}
}

// ReuseRetired ends the life of all that was read from chains so far. It must be called between commands, and
// not within a transaction or a script. Store.Work calls it too. In tests it overwrites the memory.
func (cs *Chunks) ReuseRetired() {
	if len(cs.retired) > 0 {
		cs.slabs.put(cs.retired...)
		clear(cs.retired)
		cs.retired = cs.retired[:0]
	}
}

// rest gives up the memory that only saves allocating while there are writes.
func (cs *Chunks) rest() {
	cs.slabs.empty()
	cs.captured.spare, cs.scratch = nil, nil
}

// Scratch returns an empty slice with room for size bytes, in which to put together an element for a
// structure to copy. It is valid until the next call.
func (cs *Chunks) Scratch(size int) []byte {
	const worthKeeping = 4 << 20
	if size > worthKeeping {
		return slices.Grow([]byte(nil), size)
	}
	cs.scratch = slices.Grow(cs.scratch, size)
	return cs.scratch
}
