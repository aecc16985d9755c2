package chain

import (
	"bytes"
	"slices"
)

// maxChildren is the size at which a branch is split.
const maxChildren = 64

// insert puts an element below n. If n had to be split, it returns the nodes that take its place.
// atEnd says that the position is an end of the whole chain. Nothing changes on the way down, where
// loading may fail.
func (c *Chain) insert(n *node, i int, element []byte, atEnd bool) (parts []*node) {
	if n.height == 0 {
		parts = c.insertInSegment(n, i, element, atEnd)
	} else {
		parts = c.insertInBranch(c.open(n), i, element, atEnd)
	}
	if parts == nil && n.height == 0 {
		c.weigh(n)
	}
	for _, part := range parts {
		if !part.Backed() {
			c.weigh(part)
		}
	}
	return parts
}

func (c *Chain) insertInSegment(n *node, i int, element []byte, atEnd bool) []*node {
	// A key before the first needs the segment: its low may be below that key.
	if atEnd && n.Backed() && n.count > 0 && (i > 0 || c.keySize == Unordered) && (n.settled() || !c.readable(n)) {
		c.chunks.Alter()
		own := n.newSegment()
		own.put(c.chunks, 0, element)
		if own.low = bytes.Clone(c.key(element)); i == 0 {
			return []*node{own, n}
		}
		return []*node{n, own}
	}
	fits := c.load(n).fits(element)
	if fits && !atEnd {
		c.openToPatch(n, i, 0, element)
	} else {
		c.open(n)
	}
	c.chunks.Alter()
	if c.lower(n, i, element); fits {
		n.put(c.chunks, i, element)
		return nil
	}
	return c.splitSegment(n, i, element, atEnd)
}

// lower keeps a node's low right for an element that goes in at position i.
func (c *Chain) lower(n *node, i int, element []byte) {
	if i == 0 && c.keySize != Unordered {
		n.low = append(n.low[:0], c.key(element)...)
	}
}

func (c *Chain) insertInBranch(n *node, i int, element []byte, atEnd bool) []*node {
	k, within := n.childAt(i)
	parts := c.insert(n.children[k], within, element, atEnd)
	c.lower(n, i, element)
	n.count++
	n.bytes += len(element)
	if parts == nil {
		n.mend(k)
		return nil
	}
	n.children, n.aids = slices.Replace(n.children, k, k+1, parts...), nil
	c.mergeSmall(n, k+len(parts))
	c.mergeSmall(n, k)
	if len(n.children) <= maxChildren {
		c.weigh(n)
		return nil
	}
	half := len(n.children) / 2
	right := newBranch(slices.Clone(n.children[half:]))
	n.children = slices.Clone(n.children[:half])
	n.count -= right.count
	n.bytes -= right.bytes
	return []*node{n, right}
}

// splitSegment returns the segments that hold a full one's elements and one more. A chain that grows
// at an end leaves full segments behind; elsewhere the halves both get room.
func (c *Chain) splitSegment(n *node, i int, element []byte, atEnd bool) []*node {
	var parts []*node
	if atEnd || n.count == 1 || len(element) > n.maxBytes()/2 {
		own := n.newSegment()
		if atEnd && len(element) <= n.maxBytes()/2 {
			// It is likely to fill as its neighbour did.
			size := min(cap(n.slab), n.maxBytes())
			if n.count == segmentElements {
				size = min(size, n.packedSize()*9/8)
			}
			own.slab, own.slots = own.newSlab(c.chunks, size), make([]uint32, 0, n.count+1)
		}
		own.put(c.chunks, 0, element)
		switch i {
		case 0:
			parts = []*node{own, n}
		case n.count:
			parts = []*node{n, own}
		default:
			parts = []*node{n, own, c.cut(n, i)}
		}
	} else {
		right := c.cut(n, n.count/2)
		if i <= n.count {
			n.put(c.chunks, i, element)
		} else {
			right.put(c.chunks, i-n.count, element)
		}
		parts = []*node{n, right}
	}
	for _, part := range parts {
		part.low = bytes.Clone(c.key(part.element(0)))
	}
	return parts
}

// cut moves a segment's elements from position i on to a new segment.
func (c *Chain) cut(n *node, i int) *node {
	right := n.newSegment()
	right.slab, right.slots = n.newSlab(c.chunks, n.packedSize()*(n.count-i)/n.count*5/4), make([]uint32, 0, (n.count-i)*5/4)
	right.absorb(c.chunks, n, i)
	n.remove(i, n.count-i)
	n.repack(c.chunks, 0)
	return right
}

// loadEdges loads the nodes below n, which is loaded, that lose only some of their elements to a deletion.
func (c *Chain) loadEdges(n *node, i, count int) {
	if n.height == 0 {
		return
	}
	for k, i := n.childAt(i); count > 0; k, i = k+1, 0 {
		taken := min(count, n.children[k].count-i)
		if count -= taken; taken < n.children[k].count {
			c.loadEdges(c.child(n, k), i, taken)
		}
	}
}

// delete removes count elements below n, which keeps at least one unless it is the root segment. It loads
// the way to a single element before it changes anything, but needs loadEdges for more.
func (c *Chain) delete(n *node, i, count int, atEnd bool) {
	if n.height > 0 || atEnd {
		c.open(n)
	} else {
		c.openToPatch(n, i, count)
	}
	if n.height == 0 {
		c.chunks.Alter()
		n.remove(i, count)
		n.shrink(c.chunks, i)
		c.weigh(n)
		return
	}
	first, i := n.childAt(i)
	k, children := first, len(n.children)
	for ; count > 0; i = 0 {
		child := n.children[k]
		taken, before := min(count, child.count-i), child.bytes
		if taken == child.count {
			n.children, n.aids = slices.Delete(n.children, k, k+1), nil
			child.discard(c.chunks)
		} else {
			c.delete(c.child(n, k), i, taken, atEnd)
			n.mend(k)
			n.bytes += child.bytes
			k++
		}
		n.bytes -= before
		n.count -= taken
		count -= taken
	}
	for ; k >= first; k-- {
		c.mergeSmall(n, k)
	}
	if len(n.children) != children {
		c.weigh(n)
	}
}

// mergeSmall joins the children k-1 and k of an open branch if together they fill at most half a node.
// It loads neither, since it runs in the middle of a change.
func (c *Chain) mergeSmall(n *node, k int) {
	if k <= 0 || k >= len(n.children) {
		return
	}
	left, right := n.children[k-1], n.children[k]
	if left.height == 0 {
		if left.count+right.count > segmentElements/2 || left.packedSize()+right.packedSize() > n.maxBytes()/2 ||
			!left.resident || !right.resident || left.settled() || right.settled() {
			return
		}
		c.open(left).absorb(c.chunks, c.open(right), 0)
		right.retire(c.chunks)
	} else {
		if !left.resident || !right.resident || len(left.children)+len(right.children) > maxChildren/2 {
			return
		}
		c.open(left)
		left.children, left.aids = append(left.children, c.open(right).children...), nil
		left.count += right.count
		left.bytes += right.bytes
	}
	c.weigh(left)
	c.chunks.Forget(right.handle(), 0)
	n.children, n.aids = slices.Delete(n.children, k, k+1), nil
}
