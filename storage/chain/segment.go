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

	// pinnedBytes replaces segmentBytes in a resident chain, where scattered changes would otherwise
	// have each checkpoint write everything.
	pinnedBytes = 4 << 10

	// settledBytes is the size from which a stored segment is left alone by pushes and merges. Many queues
	// that grow in turn would otherwise have their ends read and written again for each element.
	settledBytes = 4 << 10

	maxPrefix = 5 // bytes that an element's length can take
)

// segment packs elements without a pointer or an allocation for each. Elements are only ever added to
// the slab, which is why slices of it stay valid; deleted ones linger until it is repacked.
type segment struct {
	slab    []byte   // each element after its length, in order of arrival
	offsets []uint32 // where each element is, in the chain's order
}

func (s *segment) element(i int) []byte {
	at := s.slab[s.offsets[i]:]
	if size := int(at[0]); size < 0x80 {
		return at[1 : 1+size : 1+size]
	}
	size, prefix := binary.Uvarint(at)
	end := prefix + int(size)
	return at[prefix:end:end]
}

// find is Chain.Find. Most elements are ruled out without decoding them: by the first byte of their
// length, or else by their own last byte.
func (s *segment) find(skip int, tail []byte) []byte {
	var buffer [binary.MaxVarintLen64]byte
	size := skip + len(tail)
	last := binary.PutUvarint(buffer[:], uint64(size)) + size - 1
	for i, offset := range s.offsets {
		at := s.slab[offset:]
		if at[0] != buffer[0] || len(at) <= last || len(tail) > 0 && at[last] != tail[len(tail)-1] {
			continue
		}
		if element := s.element(i); len(element) == size && bytes.Equal(element[skip:], tail) {
			return element
		}
	}
	return nil
}

// add puts an element into the slab and returns its offset.
func (s *segment) add(element []byte) uint32 {
	offset := len(s.slab)
	s.slab = append(binary.AppendUvarint(s.slab, uint64(len(element))), element...)
	return uint32(offset)
}

// decodeSegment uses the stored form as the slab.
func decodeSegment(d *storage.Decoder, count int) segment {
	s := segment{slab: d.Rest(), offsets: make([]uint32, count)}
	for i := range s.offsets {
		s.offsets[i] = uint32(len(s.slab) - len(d.Rest()))
		d.Bytes()
	}
	s.slab = slices.Clip(s.slab[:len(s.slab)-len(d.Rest())])
	return s
}

func (n *node) maxBytes() int {
	if n.pinned {
		return pinnedBytes
	}
	return segmentBytes
}

// packedSize is about what a segment's elements take in a fresh slab.
func (n *node) packedSize() int { return n.bytes + n.count + n.bytes/0x80 }

// settled reports whether a segment is to stay as it is stored, unless its own elements change.
func (n *node) settled() bool { return n.Stored() && !n.pinned && n.packedSize() >= settledBytes }

// fits reports whether a segment should take one more element. One whose slab is used up and nearly
// all alive counts as full, or it would be repacked for every element.
func (n *node) fits(element []byte) bool {
	need := len(element) + maxPrefix
	if n.count == 0 {
		return true
	}
	if n.count >= segmentElements || n.packedSize()+need > n.maxBytes() {
		return false
	}
	return len(n.slab)+need <= n.maxBytes() || n.packedSize()+need <= n.maxBytes()*7/8
}

// put inserts an element into a segment, whether it fits or not.
func (n *node) put(i int, element []byte) {
	if need := len(element) + maxPrefix; cap(n.slab)-len(n.slab) < need {
		room := n.packedSize() * 2
		if n.pinned {
			room = n.packedSize() / 4 // every segment has this slack, not just those at the ends
		}
		n.repack(max(need, min(room+need, n.maxBytes()-n.packedSize())))
	}
	n.offsets = append(n.offsets, 0)
	copy(n.offsets[i+1:], n.offsets[i:])
	n.offsets[i] = n.add(element)
	n.count++
	n.bytes += len(element)
}

// remove deletes elements from a segment.
func (n *node) remove(i, count int) {
	for j := i; j < i+count; j++ {
		n.bytes -= len(n.element(j))
	}
	n.count -= count
	if i == 0 && n.count > 0 {
		n.offsets = n.offsets[count:]
	} else {
		n.offsets = slices.Delete(n.offsets, i, i+count)
	}
	// A segment in the middle of a chain may never be added to again, and must not stay mostly dead.
	if i > 0 && i < n.count && len(n.slab) > 4*n.packedSize()+1024 || len(n.slab) > 2*n.maxBytes() {
		n.repack(0)
	}
}

// repack moves a segment's elements to a fresh slab with room for extra bytes.
func (n *node) repack(extra int) {
	old := n.segment
	n.slab = slices.Grow([]byte(nil), n.packedSize()+extra)
	for i := range n.offsets {
		n.offsets[i] = n.add(old.element(i))
	}
}

// inline follows the decision to store a root segment inside its owner. It then stays in memory, and so
// gives up its spare room if there is much.
func (n *node) inline(chunks *storage.Chunks) {
	if n.pinned {
		return
	}
	if cap(n.slab)+4*cap(n.offsets) > (n.packedSize()+4*n.count)*5/4+64 {
		n.offsets = slices.Clone(n.offsets) // a cursor may have the old ones
		n.repack(0)
	}
	chunks.Inlined(&n.Chunk, cap(n.slab)+4*cap(n.offsets))
}

// absorb appends to a segment the elements of another from position i on.
func (n *node) absorb(other *node, i int) {
	for ; i < other.count; i++ {
		n.put(n.count, other.element(i))
	}
}
