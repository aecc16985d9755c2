package chain

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// Search returns the position of the first element that is not less than key, or Len. If that
// element's key is exactly key, it returns the element too.
func (c *Chain) Search(key []byte) (position int, found []byte) {
	if f := c.finger(); f != nil {
		if position, found, ok := c.searchAtFinger(f, key); ok {
			return position, found
		}
	}
	v := c.viewFor(key)
	position, found = c.searchIn(&v, key)
	if f := c.finger(); f != nil {
		f.found = position - f.start
	}
	return position, found
}

func (c *Chain) viewFor(key []byte) view {
	start := prefixOf(key)
	v := c.viewBefore(func(low []byte) bool { return less(key, low) }, func(n *node) int { return n.childFor(key, start) })
	if c.Bytes() > uncachedBytes && len(v.slab) <= 2*scatteredBytes {
		v.touch()
	}
	return v
}

func (c *Chain) searchIn(v *view, key []byte) (position int, found []byte) {
	i := sort.Search(len(v.offsets), func(i int) bool { return !less(c.key(v.element(i)), key) })
	if i < len(v.offsets) && bytes.Equal(c.key(v.element(i)), key) {
		found = v.element(i)
	}
	return v.start + i, found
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
	v := c.viewBefore(reached, func(n *node) int {
		return sort.Search(len(n.children)-1, func(k int) bool { return reached(n.children[k+1].low) })
	})
	return v.start + sort.Search(len(v.offsets), func(i int) bool { return reached(c.key(v.element(i))) })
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

// viewBefore returns the last view whose lower bound has not reached some point, or else the first. childOf
// finds the same among the children of a branch.
func (c *Chain) viewBefore(reached func(low []byte) bool, childOf func(*node) int) view {
	c.chunks.MakeRoom()
	n, start := c.load(c.root), 0
	if n.height == 0 {
		return n.view(0)
	}
	f := c.startFinger()
	for n.height > 0 {
		children, k := n.children, childOf(n)
		f.path = append(f.path, step{n, k})
		if start += n.countBefore(k); !children[k].resident {
			if v, ok := c.glance(children[k], start, func(low []byte, _ int) bool { return reached(low) }); ok {
				return v
			}
		}
		n = c.childToRead(n, k)
	}
	f.segment, f.start = n, start
	return n.view(start)
}
