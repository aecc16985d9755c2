package chain

import "bytes"

// Cursor walks a chain in either direction. Any change to the chain but Edit invalidates it, and so
// does storage.Store.Work.
//
//	for at := c.Seek(0); at.Valid(); at.Next() { use(at.Element()) }
type Cursor struct {
	chain    *Chain
	position int

	// The segment is held by its parts, so that eviction does not disturb the walk.
	slab    []byte
	offsets []uint32
	start   int // position of its first element
}

// Seek returns a cursor at position i, which may lie outside the chain.
func (c *Chain) Seek(i int) Cursor { return Cursor{chain: c, position: i} }

// Valid reports whether the cursor is at an element.
func (at *Cursor) Valid() bool { return uint(at.position) < uint(at.chain.Len()) }

// Position is where the cursor is.
func (at *Cursor) Position() int { return at.position }

// Next moves towards the end.
func (at *Cursor) Next() { at.position++ }

// Prev moves towards the start.
func (at *Cursor) Prev() { at.position-- }

// Move goes by any number of elements, towards the start if negative.
func (at *Cursor) Move(by int) { at.position += by }

// Find moves the cursor as Search would, and returns what that finds. It is quicker for a key that is next.
func (at *Cursor) Find(key []byte) (found []byte) {
	if i := at.position + 1 - at.start; uint(i) < uint(len(at.offsets)) {
		if next := elementAt(at.slab, at.offsets[i]); bytes.Equal(at.chain.key(next), key) {
			at.position++
			return next
		}
	}
	leaf, start := at.chain.leafFor(key)
	i, found := at.chain.searchIn(leaf, key)
	at.slab, at.offsets, at.start, at.position = leaf.slab, leaf.offsets(), start, start+i
	return found
}

// Element returns the element at a valid cursor.
func (at *Cursor) Element() []byte {
	i := at.position - at.start
	if uint(i) >= uint(len(at.offsets)) {
		var leaf *node
		leaf, i = at.chain.leafAt(at.position)
		at.slab, at.offsets, at.start = leaf.slab, leaf.offsets(), at.position-i
	}
	return elementAt(at.slab, at.offsets[i])
}
