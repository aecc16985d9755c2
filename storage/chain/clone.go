package chain

import (
	"bytes"
	"slices"
)

// Clone returns a chain with the same elements, which changes apart from this one. It alters nothing. Stored
// segments are read, so that damage shows now, but the copies of them take no memory.
func (c *Chain) Clone() Chain {
	clone := Chain{chunks: c.chunks, root: c.root.newSegment(), keySize: c.keySize}
	var level []*node
	for start := 0; start < c.Len(); {
		leaf, _ := c.leafAt(start)
		level = append(level, clone.copyOf(leaf))
		start += leaf.count
	}
	for len(level) > 1 {
		var above []*node
		for children := range slices.Chunk(level, maxChildren) {
			branch := newBranch(slices.Clone(children))
			clone.weigh(branch)
			above = append(above, branch)
		}
		level = above
	}
	if len(level) > 0 {
		clone.root = level[0]
	}
	return clone
}

func (c *Chain) copyOf(leaf *node) *node {
	n := leaf.newSegment()
	n.count, n.bytes, n.low = leaf.count, leaf.bytes, bytes.Clone(c.key(leaf.element(0)))
	if !leaf.pinned() && c.chunks.Duplicate(evictable{n}, evictable{leaf}, applyEdits) {
		n.resident = false
		return n
	}
	n.slots = slices.Clone(leaf.offsets())
	n.slab = n.pack(c.chunks, leaf.slab, 0)
	c.weigh(n)
	return n
}
