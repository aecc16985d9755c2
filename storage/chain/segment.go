package chain

import (
	"bytes"
	"encoding/binary"
	"slices"

	"example.org/broker/storage"
)

// A segment is full at either limit. An element of more than half a segment gets one to itself.
const (
	segmentBytes    = 32 << 10
	segmentElements = 512

	// scatteredBytes replaces segmentBytes in a chain that is changed all over.
	scatteredBytes = 4 << 10

	// settledBytes is the size from which a stored segment is left alone by pushes and merges. Many queues
	// that grow in turn would otherwise have their ends read and written again for each element.
	settledBytes = 4 << 10

	maxPrefix = 5 // bytes that an element's length can take
)

// A segment packs elements without a pointer or an allocation for each. Elements are only ever added to
// the slab, which is why slices of it stay valid; deleted ones linger until it is repacked. The slots can
// have room on either side, so that no change at an end moves the others.
//
//	slab:  each element after its length, in order of arrival
//	slots: [ gap | the offset of each element, in the chain's order ] spare capacity

// offsets is where each element is in the slab.
func (n *node) offsets() []uint32 { return n.slots[n.gap:] }

func (n *node) element(i int) []byte { return elementAt(n.slab, n.slots[int(n.gap)+i]) }

func elementAt(slab []byte, offset uint32) []byte {
	start, end := bounds(slab, int(offset))
	return slab[start:end:end]
}

// bounds returns where the element begins and ends whose length is at an offset.
func bounds(slab []byte, offset int) (start, end int) {
	for size, shift := 0, 0; ; shift += 7 {
		b := slab[offset]
		if offset, size = offset+1, size|int(b&0x7f)<<(shift&63); b < 0x80 {
			return offset, offset + size
		}
	}
}

// find is Chain.Find. Most elements are ruled out without decoding them: by the first byte of their
// length, or else by their own last byte.
func (n *node) find(skip int, tail []byte) []byte {
	var buffer [binary.MaxVarintLen64]byte
	size := skip + len(tail)
	last := binary.PutUvarint(buffer[:], uint64(size)) + size - 1
	for _, offset := range n.offsets() {
		at := n.slab[offset:]
		if at[0] != buffer[0] || len(at) <= last || len(tail) > 0 && at[last] != tail[len(tail)-1] {
			continue
		}
		if element := elementAt(n.slab, offset); len(element) == size && bytes.Equal(element[skip:], tail) {
			return element
		}
	}
	return nil
}

// runs yields a segment's stored form in pieces: the elements that are neighbours in the slab too.
func (n *node) runs(yield func([]byte) bool) {
	start, end := 0, 0
	for _, offset := range n.offsets() {
		if int(offset) != end {
			if !yield(n.slab[start:end]) {
				return
			}
			start = int(offset)
		}
		_, end = bounds(n.slab, int(offset))
	}
	yield(n.slab[start:end])
}

// decodeSegment uses the stored form as the slab.
func (n *node) decodeSegment(d *storage.Decoder) {
	slots := make([]uint32, n.count, n.count+1)
	n.slab, n.slots, n.gap, n.rested = d.Strings(slots), slots, 0, true
}

func (n *node) maxBytes() int {
	if n.use == atEnds {
		return segmentBytes
	}
	return scatteredBytes
}

// packedSize is about what a segment's elements take in a fresh slab, and never less.
func (n *node) packedSize() int { return n.bytes + n.count + n.bytes>>7 }

// settled reports whether a segment is to stay as it is stored, unless its own elements change.
func (n *node) settled() bool { return n.Backed() && !n.pinned() && n.packedSize() >= settledBytes }

// fits reports whether a segment should take one more element. One whose slab is used up and nearly
// all alive counts as full, or it would be repacked for every element. That is still cheaper than to split
// one that can leave memory, whose halves could not.
func (n *node) fits(element []byte) bool {
	need := len(element) + maxPrefix
	if n.count == 0 {
		return true
	}
	if n.count >= segmentElements || n.packedSize()+need > n.maxBytes() {
		return false
	}
	return n.Patched() || len(n.slab)+need <= n.maxBytes() || n.packedSize()+need <= n.maxBytes()*7/8
}

// hasRoom reports whether a segment can take an element at position i without allocating.
func (n *node) hasRoom(i int, element []byte) bool { return n.slabHolds(element) && n.hasSlot(i) }

func (n *node) slabHolds(element []byte) bool {
	return cap(n.slab)-len(n.slab) >= len(element)+maxPrefix
}

func (n *node) hasSlot(i int) bool {
	if n.atFront(i) {
		return n.gap > 0
	}
	return len(n.slots) < cap(n.slots)
}

// atFront reports whether an element at position i takes its slot from the gap.
func (n *node) atFront(i int) bool { return i == 0 && n.count > 0 }

// put inserts an element into a segment, whether it fits or not.
func (n *node) put(chunks *storage.Chunks, i int, element []byte) {
	if !n.slabHolds(element) {
		need, room := len(element)+maxPrefix, n.packedSize()*2
		switch {
		case n.pinned():
			room = n.packedSize() / 4 // every segment has this slack, not just those at the ends
		case n.rested:
			room = 0 // one of very many queues gets a single element before it is stored again
		case chunks.Crowded(&n.Chunk):
			room = n.packedSize() / 8
		}
		n.rested = false
		n.repack(chunks, max(need, min(room+need, n.maxBytes()-n.packedSize())))
	}
	if !n.hasSlot(i) {
		n.makeSlots(n.atFront(i))
	}
	n.place(i, element)
}

// makeSlots moves the offsets so that all spare slots, of which it makes some, are on one side.
func (n *node) makeSlots(atFront bool) {
	offsets, slots := n.offsets(), n.slots[:cap(n.slots)]
	if len(slots) <= n.count+n.count/8 {
		spare := min(3*n.count, segmentElements-n.count)
		if n.pinned() {
			spare = n.count / 2
		}
		slots = slices.Grow([]uint32(nil), n.count+max(spare, n.count/4, 1))
	}
	if n.gap = 0; atFront {
		n.gap = int16(cap(slots) - n.count)
	}
	n.slots = slots[:int(n.gap)+n.count]
	copy(n.offsets(), offsets)
}

// place is put for a segment that has room.
func (n *node) place(i int, element []byte) {
	if n.atFront(i) {
		n.gap--
	} else if n.slots = n.slots[:len(n.slots)+1]; i < n.count {
		copy(n.offsets()[i+1:], n.offsets()[i:])
	}
	n.slots[int(n.gap)+i] = uint32(len(n.slab))
	n.slab = append(binary.AppendUvarint(n.slab, uint64(len(element))), element...)
	n.count++
	n.bytes += len(element)
}

// remove deletes elements from a segment, and returns their size.
func (n *node) remove(i, count int) (size int) {
	for _, offset := range n.offsets()[i : i+count] {
		start, end := bounds(n.slab, int(offset))
		size += end - start
	}
	switch n.count, n.bytes = n.count-count, n.bytes-size; {
	case n.count == 0:
		n.slots, n.gap = n.slots[:0], 0
	case i == 0:
		n.gap += int16(count)
	default:
		if i < n.count {
			copy(n.offsets()[i:], n.offsets()[i+count:])
		}
		n.slots = n.slots[:len(n.slots)-count]
	}
	return size
}

// shrink follows a removal at position i. A segment in the middle of a chain may never be added to again,
// and must not stay mostly dead.
func (n *node) shrink(chunks *storage.Chunks, i int) {
	if i > 0 && i < n.count && len(n.slab) > 4*n.packedSize()+1024 || len(n.slab) > 2*(n.maxBytes()+n.packedSize()) {
		n.repack(chunks, 0)
	}
}

// repack moves a segment's elements to a fresh slab with room for extra bytes.
func (n *node) repack(chunks *storage.Chunks, extra int) {
	n.retire(chunks)
	n.slab = n.pack(chunks, n.slab, extra)
}

// pack returns a fresh slab with the elements that a segment's offsets name in another, and has them name it.
func (n *node) pack(chunks *storage.Chunks, from []byte, extra int) []byte {
	slab := n.newSlab(chunks, n.packedSize()+extra)
	if len(from) <= n.packedSize() { // next to nothing is dead
		return append(slab, from...)
	}
	offsets := n.offsets()
	for i, offset := range offsets {
		_, end := bounds(from, int(offset))
		offsets[i], slab = uint32(len(slab)), append(slab, from[offset:end]...)
	}
	return slab
}

// newSlab and retire leave resident chains out of the pool, whose slabs are larger than asked for.
func (n *node) newSlab(chunks *storage.Chunks, size int) []byte {
	if n.pinned() {
		return slices.Grow([]byte(nil), size)
	}
	return chunks.Slab(size)
}

func (n *node) retire(chunks *storage.Chunks) {
	if !n.pinned() {
		chunks.Retire(&n.Chunk, n.slab)
	}
}

// inline follows the decision to store a root segment inside its owner. It then stays in memory, and so
// gives up its spare room if there is much.
func (n *node) inline(chunks *storage.Chunks) {
	if n.pinned() {
		return
	}
	if n.allocated() > (n.packedSize()+4*n.count)*5/4+64 {
		n.slots, n.gap = slices.Clone(n.offsets()), 0 // a cursor may have the old ones
		n.repack(chunks, 0)
	}
	chunks.Inlined(&n.Chunk, n.allocated())
}

// mayInline reports whether a root segment should be stored inside its owner, if that takes no more than limit.
func (n *node) mayInline(chunks *storage.Chunks, limit int) bool {
	size := n.bytes + n.count
	return size <= limit && (n.pinned() || chunks.MayInline(&n.Chunk, size))
}

func (n *node) allocated() int { return cap(n.slab) + 4*cap(n.slots) }

// absorb appends to a segment the elements of another from position i on.
func (n *node) absorb(chunks *storage.Chunks, other *node, i int) {
	for ; i < other.count; i++ {
		n.put(chunks, n.count, other.element(i))
	}
}
