package chain

import "bytes"

// Cursor walks a chain in either direction. Any change to the chain but Edit invalidates it, and so
// does storage.Chunks.ReuseRetired.
//
//	for at := c.Seek(0); at.Valid(); at.Next() { use(at.Element()) }
type Cursor struct {
	chain    *Chain
	position int
	view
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
		if next := at.element(i); bytes.Equal(at.chain.key(next), key) {
			at.position++
			return next
		}
	}
	at.view = at.chain.viewFor(key)
	at.position, found = at.chain.searchIn(&at.view, key)
	return found
}

// Element returns the element at a valid cursor.
func (at *Cursor) Element() []byte {
	if uint(at.position-at.start) >= uint(len(at.offsets)) {
		at.view = at.chain.viewAt(at.position)
	}
	return at.element(at.position - at.start)
}
