package chain

import (
	"bytes"
	"slices"
	"unsafe"

	"example.org/broker/storage"
)

// node is a segment (height 0) or a branch. The first group of fields is stored in its parent, and is
// known even while the node's contents are on disk.
//
//	segment: count × string
//	branch:  n, then n × (child, count, bytes, low)
type node struct {
	storage.Chunk
	count, bytes int    // of the elements below
	low          []byte // at most the first key below, and greater than every key before
	height       uint8

	use      use
	resident bool
	streak   int8  // see readAhead
	markedAt uint8 // the chain's loads when the streak was set

	// A segment's contents (see segment.go), or else a branch's.
	rested   bool // the slab has not grown since it was stored or loaded
	gap      int16
	slots    []uint32
	slab     []byte
	children []*node

	outline *outline // of a segment that is stored; nil for most
	aids    *aids    // of a branch that has been searched
}

// use is how a node's chain is used.
type use uint8

const (
	atEnds            use = iota
	scattered             // see Chain.Scattered
	scatteredInMemory     // see NewResident
)

func (n *node) pinned() bool { return n.use == scatteredInMemory }

func newBranch(children []*node) *node {
	first := children[0]
	n := &node{height: first.height + 1, use: first.use, resident: true, children: children, low: bytes.Clone(first.low)}
	for _, child := range children {
		n.count += child.count
		n.bytes += child.bytes
	}
	return n
}

// newSegment returns an empty segment for the same chain.
func (n *node) newSegment() *node { return &node{use: n.use, resident: true} }

// sharingSlab is the size up to which slabs share the allocator's pages. Those of very many queues come and go in
// all sizes, and leave holes there of about half their own.
const sharingSlab = 8 << 10

// memory is what a node takes, and frees when it is evicted.
func (n *node) memory() int {
	const perChild = int(unsafe.Sizeof(node{})) + 56 // with its key, its fence and the pointer to it
	const perNode = 64                               // for its place in the cache
	const perOutline = int(unsafe.Sizeof(outline{}) + maxParts*unsafe.Sizeof(part{}))
	bytes := perNode + n.allocated() + perChild*len(n.children)
	if n.use == atEnds && cap(n.slab) <= sharingSlab {
		bytes += cap(n.slab) / 2
	}
	for _, child := range n.children {
		if child.outline != nil {
			bytes += perOutline
		}
	}
	return bytes
}

// storedSize estimates a node's stored form.
func (n *node) storedSize() int {
	if n.height > 0 {
		return 32 * maxChildren
	}
	return n.packedSize()
}

// childAt returns the child that holds position i, and the position within it. It counts from the
// nearer end, so the ends of a queue are found at once.
func (n *node) childAt(i int) (k, within int) {
	if i < n.count/2 {
		for ; i >= n.children[k].count; k++ {
			i -= n.children[k].count
		}
		return k, i
	}
	k = len(n.children) - 1
	for i -= n.count - n.children[k].count; i < 0; i += n.children[k].count {
		k--
	}
	return k, i
}

// Encode implements storage.Node.
func (n *node) Encode(e *storage.Encoder) {
	if n.height == 0 {
		n.rested = true
		for run := range n.runs {
			e.Raw(run)
		}
		return
	}
	e.Count(len(n.children))
	for _, child := range n.children {
		e.Child(child.handle())
		e.Count(child.count)
		e.Count(child.bytes)
		e.Bytes(child.low)
	}
}

func (n *node) decode(d *storage.Decoder) {
	if n.height == 0 {
		n.decodeSegment(d)
	} else {
		n.children = make([]*node, d.Count())
		nodes := make([]node, len(n.children))
		for k := range n.children {
			child := &nodes[k]
			child.height, child.use = n.height-1, n.use
			d.Child(child)
			child.count, child.bytes, child.low = d.Count(), d.Count(), d.Bytes()
			n.children[k] = child
		}
	}
	n.resident = true
}

// evictable is a node that the cache may take out of memory.
type evictable struct{ *node }

// handle returns the node as storage must see it.
func (n *node) handle() storage.Node {
	if n.pinned() {
		return n
	}
	return evictable{n}
}

// Evict implements storage.Evictable. A branch leaves memory only after its children and their patches.
func (n evictable) Evict(chunks *storage.Chunks) bool {
	if slices.ContainsFunc(n.children, func(child *node) bool { return child.resident || child.Patched() }) {
		return false
	}
	n.retire(chunks)
	n.unload()
	return true
}

func (n *node) unload() {
	n.resident, n.children, n.slab, n.slots, n.aids = false, nil, nil, nil, nil
}

// discard gives up the chunks of a node that left the tree: a segment's now, a branch's later.
func (n *node) discard(chunks *storage.Chunks) {
	if n.height > 0 {
		chunks.Discard(n)
		return
	}
	chunks.Forget(n.handle(), n.bytes)
	n.retire(chunks)
	n.unload()
}

// Drop implements storage.Droppable for a branch.
func (n *node) Drop(chunks *storage.Chunks) {
	if !n.resident {
		d, _ := chunks.LoadEvictable(n.handle(), n.storedSize(), true)
		n.decode(d)
	}
	chunks.Forget(n.handle(), 0)
	for _, child := range n.children {
		if child.height > 0 && !child.resident {
			chunks.ReadAhead(child.handle(), child.storedSize())
		}
		child.discard(chunks)
	}
	n.unload()
}
