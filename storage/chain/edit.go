package chain

import (
	"bytes"
	"slices"
)

// maxChildren is the size at which a branch is split.
const maxChildren = 64

// insert puts an element below n. If n had to be split, it returns the nodes that take its place.
// atEnd says that the position is an end of the whole chain.
func (c *Chain) insert(n *node, i int, element []byte, atEnd bool) []*node {
	c.open(n)
	if i == 0 && c.keySize != Unordered {
		n.low = append(n.low[:0], c.key(element)...)
	}
	if n.height == 0 {
		if n.fits(element) {
			n.put(i, element)
			return nil
		}
		return c.splitSegment(n, i, element, atEnd)
	}

	k, i := n.childAt(i)
	parts := c.insert(n.children[k], i, element, atEnd)
	n.count++
	n.bytes += len(element)
	if parts == nil {
		return nil
	}
	n.children = slices.Replace(n.children, k, k+1, parts...)
	c.mergeSmall(n, k+len(parts))
	c.mergeSmall(n, k)
	if len(n.children) <= maxChildren {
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
			own.segment = segment{make([]byte, 0, size), make([]uint32, 0, n.count)}
		}
		own.put(0, element)
		switch i {
		case 0:
			parts = []*node{own, n}
		case n.count:
			parts = []*node{n, own}
		default:
			parts = []*node{n, own, n.cut(i)}
		}
	} else {
		right := n.cut(n.count / 2)
		if i <= n.count {
			n.put(i, element)
		} else {
			right.put(i-n.count, element)
		}
		parts = []*node{n, right}
	}
	for _, part := range parts {
		part.low = bytes.Clone(c.key(part.element(0)))
	}
	return parts
}

// cut moves a segment's elements from position i on to a new segment.
func (n *node) cut(i int) *node {
	right := n.newSegment()
	right.absorb(n, i)
	n.remove(i, n.count-i)
	n.repack(0)
	return right
}

// delete removes count elements below n, which keeps at least one unless it is the root segment.
func (c *Chain) delete(n *node, i, count int) {
	c.open(n)
	if n.height == 0 {
		n.remove(i, count)
		return
	}
	first, i := n.childAt(i)
	n.count -= count
	k := first
	for ; count > 0; i = 0 {
		child := n.children[k]
		taken := min(count, child.count-i)
		count -= taken
		n.bytes -= child.bytes
		if taken == child.count {
			n.children = slices.Delete(n.children, k, k+1)
			child.discard(c.chunks)
			continue
		}
		c.delete(child, i, taken)
		n.bytes += child.bytes
		k++
	}
	for ; k >= first; k-- {
		c.mergeSmall(n, k)
	}
}

// mergeSmall joins the children k-1 and k of an open branch if together they fill at most half a node.
func (c *Chain) mergeSmall(n *node, k int) {
	if k <= 0 || k >= len(n.children) {
		return
	}
	left, right := n.children[k-1], n.children[k]
	if left.height == 0 {
		if left.count+right.count > segmentElements/2 || left.packedSize()+right.packedSize() > n.maxBytes()/2 {
			return
		}
		c.open(left).absorb(c.open(right), 0)
	} else {
		if !left.resident || !right.resident || len(left.children)+len(right.children) > maxChildren/2 {
			return
		}
		c.open(left)
		left.children = append(left.children, c.open(right).children...)
		left.count += right.count
		left.bytes += right.bytes
	}
	n.children = slices.Delete(n.children, k, k+1)
}
