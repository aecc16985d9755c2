package chain

import (
	"encoding/binary"
	"slices"
)

// A small change inside a stored segment is noted as an edit, so that the segment can still leave memory (see
// storage.Chunks.WillPatch). Edits are never stored.
//
//	edit: position (2 bytes), elements removed there (2), elements put there (1), which follow as strings
const editHeader = 5

// openToPatch is open for a segment that is about to have count elements from position i on replaced by at
// most one. Changes at an end of the chain should use open: more of them follow, and those have short cuts.
func (c *Chain) openToPatch(n *node, i, count int, elements ...[]byte) {
	if !n.Backed() || n.pinned() {
		c.open(n)
		return
	}
	var buffer [editHeader + maxPrefix]byte
	head := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(buffer[:0], uint16(i)), uint16(count))
	head = append(head, byte(len(elements)))
	var element []byte
	if len(elements) > 0 {
		element = elements[0]
		head = binary.AppendUvarint(head, uint64(len(element)))
	}
	c.chunks.WillPatch(evictable{c.load(n)}, applyEdits, head, element)
	n.outline = nil
}

// applyEdits is the storage.Patcher of segments.
func applyEdits(dst, base, edits []byte) []byte {
	if len(edits) == 0 {
		return append(dst, base...)
	}
	// Each is an element with its length. Offsets from len(base) on are into the edits.
	type extent struct{ start, end int32 }
	extents := make([]extent, 0, segmentElements)
	for at := 0; at < len(base); {
		_, end := bounds(base, at)
		extents, at = append(extents, extent{int32(at), int32(end)}), end
	}
	for at := 0; at < len(edits); {
		i, count, puts := int(binary.LittleEndian.Uint16(edits[at:])), int(binary.LittleEndian.Uint16(edits[at+2:])), edits[at+4]
		if at += editHeader; puts == 0 {
			extents = append(extents[:i], extents[i+count:]...)
			continue
		}
		_, end := bounds(edits, at)
		extents, at = slices.Replace(extents, i, i+count, extent{int32(len(base) + at), int32(len(base) + end)}), end
	}
	for i := 0; i < len(extents); {
		start, end := int(extents[i].start), int(extents[i].end)
		for i++; i < len(extents) && int(extents[i].start) == end; i++ {
			end = int(extents[i].end)
		}
		if start < len(base) {
			dst = append(dst, base[start:end]...)
		} else {
			dst = append(dst, edits[start-len(base):end-len(base)]...)
		}
	}
	return dst
}
