package storage

import (
	"math/bits"
	"slices"
	"sync"
)

// Slabs come in four sizes for each doubling, from minSlab to maxSlab.
const (
	minSlab     = 1 << 10
	maxSlab     = 32 << 10
	slabClasses = 21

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

func (p *slabPool) put(slabs [][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, slab := range slabs {
		if free := &p.free[classBelow(cap(slab))]; len(*free) < slabsPerClass {
			*free = append(*free, slab[:0])
		}
	}
}

func (p *slabPool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.free[:])
}

// Slab returns an empty slice with room for size bytes, and up to a quarter more.
func (cs *Chunks) Slab(size int) []byte {
	if slab := cs.slabs.take(size); slab != nil {
		return slab
	}
	if class, pooled := classFor(size); pooled {
		size = classSize(class)
	}
	return slices.Grow([]byte(nil), size)
}

// Retire gives up memory that a node had from Slab, or as its own stored form. The contents stay as they are
// until the next Store.Work, and so at least until the running command ends.
func (cs *Chunks) Retire(of *Chunk, slab []byte) {
	pooled := cs.slabs != nil && minSlab <= cap(slab) && cap(slab) <= maxSlab
	// A fetch that an Attempt holds would hand out the same memory again.
	if pooled && len(cs.retired) < 2*slabsPerClass && cs.fetcher.byID[of.id] == nil {
		cs.retired = append(cs.retired, slab)
	}
}

// reuseRetired must be called between commands.
func (cs *Chunks) reuseRetired() {
	if len(cs.retired) > 0 {
		cs.slabs.put(cs.retired)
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
