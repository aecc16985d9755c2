package chain

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// Search returns the position of the first element that is not less than key, or Len. If that
// element's key is exactly key, it returns the element too.
func (c *Chain) Search(key []byte) (position int, found []byte) {
	n, start := c.leafFor(key)
	i, found := c.searchIn(n, key)
	return start + i, found
}

func (c *Chain) leafFor(key []byte) (n *node, start int) {
	return c.leafBefore(func(low []byte) bool { return less(key, low) })
}

func (c *Chain) searchIn(n *node, key []byte) (i int, found []byte) {
	if n.pinned() && c.Bytes() > uncachedBytes {
		n.touch()
	}
	slab, offsets := n.slab, n.offsets()
	i = sort.Search(len(offsets), func(i int) bool { return !less(c.key(elementAt(slab, offsets[i])), key) })
	if i < n.count && bytes.Equal(c.key(n.element(i)), key) {
		found = n.element(i)
	}
	return i, found
}

// less is the order of keys. Most begin with big-endian numbers, which takes no call to compare.
func less(a, b []byte) bool {
	for ; len(a) >= 8 && len(b) >= 8; a, b = a[8:], b[8:] {
		if x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b); x != y {
			return x < y
		}
	}
	return string(a) < string(b)
}

// SearchFunc returns the first position whose key has reached some point in the order, or Len. reached
// may also be asked about keys that the chain once had.
func (c *Chain) SearchFunc(reached func(key []byte) bool) int {
	n, start := c.leafBefore(reached)
	return start + sort.Search(n.count, func(i int) bool { return reached(c.key(n.element(i))) })
}

// Find returns the first element that consists of any skip bytes and then tail, or nil. It takes O(n).
func (c *Chain) Find(skip int, tail []byte) []byte {
	for start := 0; start < c.Len(); {
		leaf, _ := c.leafAt(start)
		if element := leaf.find(skip, tail); element != nil {
			return element
		}
		start += leaf.count
	}
	return nil
}

// leafBefore returns the last segment whose lower bound has not reached some point, or else the first
// segment, and the position at which it starts.
func (c *Chain) leafBefore(reached func(low []byte) bool) (n *node, start int) {
	c.chunks.MakeRoom()
	for n = c.load(c.root); n.height > 0; {
		children := n.children
		k := sort.Search(len(children)-1, func(k int) bool { return reached(children[k+1].low) })
		start += n.countBefore(k)
		n = c.child(n, k)
	}
	return n, start
}
