// Package chain is a sequence of byte strings, packed into segments that can leave memory. Lists,
// stream logs, pending lists and sorted sets are chains.
//
// The segments are the leaves of a B+tree whose nodes count their elements, so reaching any position
// takes O(log n). Each node is a storage chunk and is loaded when first needed: opening a chain reads
// nothing, however long it is. Any method may therefore be broken off by a panic, for a node that is
// damaged or not in memory (see storage.Chunks.End). It has then left the elements as they were.
//
// A chain is part of whatever node encodes it, so that node's WillChange must precede any change.
package chain

import (
	"bytes"
	"math"

	"example.org/broker/storage"
)

// Key sizes for New, besides a number of bytes.
const (
	Unordered    = 0
	WholeElement = math.MaxInt32
)

// InlineBytes is the size up to which a whole chain may be stored inside its owner's chunk, where it cannot
// leave memory.
const InlineBytes = 1 << 10

// Chain is a sequence of elements. A slice that it returns keeps its contents until the next
// storage.Chunks.ReuseRetired, even if that element is deleted, unless it is changed through Edit or Replace.
type Chain struct {
	chunks  *storage.Chunks
	root    *node
	keySize int32
	loads   uint8 // counts round and round; see readAhead
}

// New returns an empty chain. Unless it is Unordered, the first keySize bytes of each element are its
// key; the caller keeps the keys unique and in ascending order, and may then use Search.
func New(chunks *storage.Chunks, keySize int) Chain {
	return Chain{chunks: chunks, root: &node{resident: true}, keySize: int32(keySize)}
}

// NewResident is New for a chain that is read and changed all over. It is Scattered, never leaves memory,
// and does not count towards the cache's budget.
func NewResident(chunks *storage.Chunks, keySize int) Chain {
	c := New(chunks, keySize)
	c.root.use = scatteredInMemory
	return c
}

// Scattered must follow New or Decode for a chain that is changed all over. Each change may have its segment
// read and written again, so they are made small.
func (c Chain) Scattered() Chain {
	c.root.use = scattered
	return c
}

// Len is the number of elements.
func (c *Chain) Len() int { return c.root.count }

// Bytes is the total size of the elements.
func (c *Chain) Bytes() int { return c.root.bytes }

// At returns the element at position i.
func (c *Chain) At(i int) []byte {
	v := c.viewAt(i)
	return v.element(i - v.start)
}

// Insert puts a copy of element before position i.
func (c *Chain) Insert(i int, element []byte) {
	if c.insertAtEnd(i, element) || c.insertAtFinger(i, element) {
		return
	}
	c.liftFinger()
	c.chunks.MakeRoom()
	if parts := c.insert(c.root, i, element, i == 0 || i == c.Len()); parts != nil {
		c.root = newBranch(parts)
		c.weigh(c.root)
	}
}

// Append puts a copy of element at the end.
func (c *Chain) Append(element []byte) { c.Insert(c.Len(), element) }

// Delete removes count elements from position i on. Segments that go whole are not loaded.
func (c *Chain) Delete(i, count int) {
	atEnd := i == 0 || i+count == c.Len()
	if count == 0 || c.deleteAtEnd(i, count) || c.deleteAtFinger(i, count, atEnd) {
		return
	}
	c.liftFinger()
	if count == c.Len() && (c.root.height > 0 || c.root.Backed()) {
		c.Drop(c.chunks)
		c.root = c.root.newSegment()
		return
	}
	c.chunks.MakeRoom()
	if count > 1 {
		c.loadEdges(c.load(c.root), i, count)
	}
	c.delete(c.root, i, count, atEnd)
	for len(c.root.children) == 1 {
		c.chunks.Forget(c.root.handle(), 0)
		c.root = c.root.children[0]
	}
}

// Replace puts a copy of element in place of the one at position i.
func (c *Chain) Replace(i int, element []byte) {
	if leaf, within := c.leafAt(i); len(leaf.element(within)) == len(element) && bytes.Equal(c.key(leaf.element(within)), c.key(element)) {
		leaf, within = c.openBranchesTo(i)
		c.openToPatch(leaf, within, 1, element)
		c.chunks.Alter()
		copy(leaf.element(within), element)
		return
	}
	c.Need(i, 2) // the new element may go into the next segment
	c.Delete(i, 1)
	c.Insert(i, element)
}

// Edit returns the element at position i, to be changed in place before the chain is used again. Its
// key must stay as it is.
func (c *Chain) Edit(i int) []byte {
	c.chunks.MakeRoom()
	leaf, i := c.openBranchesTo(i)
	c.open(leaf)
	c.chunks.Alter()
	return leaf.element(i)
}

// openBranchesTo is leafAt for a caller that goes on to open the segment.
func (c *Chain) openBranchesTo(i int) (*node, int) {
	if f := c.fingerAt(i); f != nil {
		c.openPath(f)
		return f.segment, i - f.start
	}
	n := c.root
	for n.height > 0 {
		var k int
		k, i = c.open(n).childAt(i)
		n = c.child(n, k)
	}
	return n, i
}

// Encode writes the chain into its owner's stored form.
func (c *Chain) Encode(e *storage.Encoder) { c.encode(e, InlineBytes) }

// EncodeApart is Encode for a chain that is part of a large value. It should leave memory with the rest, even if
// it is short.
func (c *Chain) EncodeApart(e *storage.Encoder) { c.encode(e, storage.KeySized) }

func (c *Chain) encode(e *storage.Encoder, inlineUpTo int) {
	root := c.root
	inline := !root.Backed() && root.height == 0 && root.mayInline(c.chunks, inlineUpTo)
	e.Count(int(root.height))
	e.Count(root.count)
	e.Count(root.bytes)
	e.Bool(inline)
	if inline {
		root.inline(c.chunks)
		root.Encode(e)
	} else {
		e.Child(root.handle())
	}
}

// Decode reads what Encode wrote. keySize must be what it was for New.
func Decode(d *storage.Decoder, keySize int) Chain {
	root := &node{height: uint8(d.Count()), count: d.Count(), bytes: d.Count()}
	if inline := d.Bool(); inline {
		root.decode(d)
		root.slab = bytes.Clone(root.slab) // or it would keep its owner's whole chunk in memory
		root.inline(d.Chunks())
	} else {
		d.Child(root)
	}
	c := Chain{chunks: d.Chunks(), root: root, keySize: int32(keySize)}
	if s := c.chunks.Survey(); s != nil && !root.resident {
		c.survey(s)
	}
	return c
}

// DecodeResident is Decode for a chain from NewResident. It loads all of it.
func DecodeResident(d *storage.Decoder, keySize int) Chain {
	c := Decode(d, keySize)
	c.chunks.Inlined(&c.root.Chunk, 0)
	c.pin(c.root)
	return c
}

func (c *Chain) pin(n *node) {
	n.use = scatteredInMemory
	for _, child := range c.load(n).children {
		c.pin(child)
	}
}

// Drop gives up the chain's chunks. The chain must not be used again.
func (c *Chain) Drop(chunks *storage.Chunks) { c.root.discard(chunks) }

func (c *Chain) key(element []byte) []byte { return element[:min(len(element), int(c.keySize))] }

// leafAt returns the segment that holds position i, and the position within it.
func (c *Chain) leafAt(i int) (*node, int) {
	if f := c.fingerAt(i); f != nil {
		return c.load(f.segment), i - f.start
	}
	c.chunks.MakeRoom()
	n := c.load(c.root)
	for n.height > 0 {
		var k int
		k, i = n.childAt(i)
		n = c.child(n, k)
	}
	return n, i
}

// open makes a node, whose parent is open, ready to be changed.
func (c *Chain) open(n *node) *node {
	if n.Backed() {
		c.chunks.WillChange(c.load(n).handle())
		n.outline = nil
	}
	return n
}

// weigh must follow a load of a node, and a change to its slab or its children.
func (c *Chain) weigh(n *node) {
	switch {
	case n.pinned():
	case n.InOwner() && n.mayInline(c.chunks, InlineBytes):
		c.chunks.Inlined(&n.Chunk, n.allocated())
	default:
		c.chunks.Weigh(&n.Chunk, n.memory())
	}
}

// Covering returns how many elements, from the first on, it takes to make up a size, which must be from 1
// to Bytes. It reads one segment.
func (c *Chain) Covering(size int) (count int) {
	c.chunks.MakeRoom()
	n := c.load(c.root)
	for n.height > 0 {
		k := 0
		for ; n.children[k].bytes < size; k++ {
			size -= n.children[k].bytes
			count += n.children[k].count
		}
		n = c.load(n.children[k])
	}
	for i := 0; size > 0; i++ {
		size -= len(n.element(i))
		count++
	}
	return count
}
