package chain

import "bytes"

// finger is the way to the segment at which the last search ended. Whoever searches goes on to read or change what
// they found, or its neighbours, and so walks down the tree only once (BenchmarkMillionPending). The root branch
// keeps it. Any change that could move the segment must lift it.
type finger struct {
	path    []step // from the root down
	segment *node  // nil if lifted
	start   int    // its position
	found   int    // where in it the last search ended; only a guess for the next
}

// step is from a branch to its k-th child.
type step struct {
	*node
	k int
}

// startFinger returns an empty finger, for a search to fill in. The root must be a loaded branch.
func (c *Chain) startFinger() *finger {
	f := &c.root.aided().finger
	f.path, f.segment = f.path[:0], nil
	return f
}

func (c *Chain) liftFinger() {
	if a := c.root.aids; a != nil {
		a.segment = nil
	}
}

// finger returns nil unless it is at a segment in memory.
func (c *Chain) finger() *finger {
	if a := c.root.aids; a != nil && a.segment != nil && a.segment.resident {
		return &a.finger
	}
	return nil
}

// fingerAt returns nil unless the finger's segment has position i.
func (c *Chain) fingerAt(i int) *finger {
	if f := c.finger(); f != nil && uint(i-f.start) < uint(f.segment.count) {
		return f
	}
	return nil
}

// searchAtFinger is Search for a key within the finger's segment, and reports false for any other.
func (c *Chain) searchAtFinger(f *finger, key []byte) (position int, found []byte, ok bool) {
	n := c.load(f.segment)
	for i := f.found; i < min(f.found+2, n.count); i++ {
		if element := n.element(i); bytes.Equal(c.key(element), key) {
			f.found = i
			return f.start + i, element, true
		}
	}
	if less(key, c.key(n.element(0))) || less(c.key(n.element(n.count-1)), key) {
		return 0, nil, false
	}
	v := n.view(f.start)
	position, found = c.searchIn(&v, key)
	f.found = position - f.start
	return position, found, true
}

// insertAtFinger and deleteAtFinger are short cuts like those of ends.go.
func (c *Chain) insertAtFinger(i int, element []byte) bool {
	f := c.fingerAt(i)
	if f == nil || i == f.start || !f.segment.fits(element) {
		return false
	}
	c.openPath(f)
	c.insert(f.segment, i-f.start, element, false)
	f.recount(1, len(element))
	return true
}

func (c *Chain) deleteAtFinger(i, count int, atEnd bool) bool {
	f := c.fingerAt(i)
	if f == nil || count > 1 || f.segment.count == 1 || f.segment.packedSize() <= f.segment.maxBytes()/4 { // it may be due for a merge
		return false
	}
	c.openPath(f)
	before := f.segment.bytes
	c.delete(f.segment, i-f.start, 1, atEnd)
	f.recount(-1, f.segment.bytes-before)
	return true
}

func (c *Chain) openPath(f *finger) {
	for _, at := range f.path {
		c.open(at.node)
	}
}

func (f *finger) recount(count, bytes int) {
	for _, at := range f.path {
		at.recount(at.k, count, bytes)
	}
}
