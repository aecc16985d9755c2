package storage

import (
	"errors"
	"slices"
)

// Node is a part of the data in memory that is stored as one chunk. Nodes form a tree: a node's
// stored form refers to its children with Encoder.Child. A type becomes a Node by embedding Chunk.
type Node interface {
	// Encode writes the node's present contents.
	Encode(*Encoder)
	chunk() *Chunk
}

// Chunk tracks how a node relates to its stored copy. The zero value has none.
//
//	            enlisted by its parent             captured
//	changed ───────────────────────────▶ awaited ────────────▶ stored
//	   ▲                                                          │
//	   └──────────────── WillChange, Forget ──────────────────────┘
type Chunk struct {
	id      uint64 // names these exact contents and is never reused; 0 while changed
	size    uint32 // of the last stored form, if known
	awaited bool   // the running checkpoint still needs the present contents

	// The cache's, for an evictable node.
	used    bool // read since it last looked
	account account
	stamp   uint32 // the epoch in which it last changed, or else its ticket in a line
	weight  uint32 // its bytes in memory
	patch   *patch
}

func (c *Chunk) chunk() *Chunk { return c }

func (c *Chunk) cached() bool { return inKept <= c.account && c.account <= inFresh }

// Stored reports whether the node is unchanged since it was last stored or loaded.
func (c *Chunk) Stored() bool { return c.id != 0 }

// Use tells the cache that the node was read.
func (c *Chunk) Use() { c.used = true }

// Droppable is a structure that can give up its chunks.
type Droppable interface {
	// Drop calls Forget on the structure's own node, if it has one, and then Discard or Drop on its
	// children. One call should take no more than some microseconds.
	Drop(*Chunks)
}

// Chunks makes a tree of nodes copy-on-write, so that a checkpoint can store its state at one moment
// while commands go on changing it.
//
// A checkpoint captures the root when it begins. Capturing a node enlists its changed children, which
// are captured in turn, a few at a time. The one rule for data structures is to call WillChange on
// each node from the root down before they change the last one: whatever the checkpoint still awaits
// on that path is then captured just in time. Data that comes and goes between two checkpoints costs
// nothing here.
//
// Only the goroutine that executes commands may use Chunks.
type Chunks struct {
	path   string // for error messages
	read   func(id uint64) ([]byte, error)
	nextID uint64

	readUnchecked func(id uint64, offset int, buffer []byte) (found bool) // may be nil
	excerpt       excerpt

	awaited  []Node
	captured outbox
	cache    cache
	fetcher  fetcher
	stats    CacheStats

	slabs   *slabPool // nil unless a Store works on these chunks
	retired [][]byte
	scratch []byte

	survey  *Survey
	attempt *Attempt // the work that is running, if it may be broken off
	altered bool

	dropping  Attempt
	discarded []Droppable
	freed     []uint64 // the garbage of the next checkpoint
	borrowed  []uint64 // the bases of the patches that were copied since the last one began
	backlog   backlog
}

// backlog is how many stored bytes are outdated since the last checkpoint began, and why.
type backlog struct {
	dropped int64 // they left the tree
	pinned  int64 // they changed, and could otherwise leave memory
	changed int64 // they changed, and are always in memory

	expected int64 // new bytes beyond those of the journal; see Store.Expect
}

// rewritten is what the next checkpoint must write again.
func (b backlog) rewritten() int64 { return b.pinned + b.changed }

// WillChange must be called before a node's contents change, and after its parent's WillChange.
func (cs *Chunks) WillChange(n Node) {
	c := n.chunk()
	switch {
	case !c.Backed():
	case c.id == 0:
		cs.cache.dropPatch(c)
		cs.cache.addChanged(c, inRewritten)
	case cs.release(n):
		cs.cache.addChanged(c, inRewritten)
		cs.backlog.pinned += int64(c.size)
	default:
		cs.backlog.changed += int64(c.size)
	}
}

// inStore reports whether a Store works on these chunks, as opposed to a snapshot's reader or an inspection.
func (cs *Chunks) inStore() bool { return cs.slabs != nil }

// Forget must be called when a node leaves the tree. size estimates its stored form, for a node that
// may never have been loaded.
func (cs *Chunks) Forget(n Node, size int) {
	c := n.chunk()
	if cs.altered = true; c.id == 0 {
		if c.account == uncounted && c.patch == nil {
			cs.backlog.changed -= int64(c.size)
		} else {
			cs.backlog.pinned -= int64(c.size)
		}
		cs.cache.remove(c)
		cs.cache.dropPatch(c)
	} else {
		cs.release(n)
		c.size = max(c.size, uint32(size))
	}
	cs.backlog.dropped += int64(c.size)
}

// Discard drops a structure that has left the tree, in the background.
func (cs *Chunks) Discard(d Droppable) { cs.discarded, cs.altered = append(cs.discarded, d), true }

// Load reads a node's stored form. It panics if it cannot; see CatchDamage and End.
func (cs *Chunks) Load(n Node) *Decoder {
	d, _ := cs.LoadEvictable(n, 0, false)
	return d
}

// LoadEvictable is Load for a node with about size bytes, which is passing if its reader goes through
// many in turn. It also reports whether the node had been read in the background.
func (cs *Chunks) LoadEvictable(n Node, size int, passing bool) (d *Decoder, fetched bool) {
	c := n.chunk()
	contents, fetched, err := cs.obtain(c.source(), size)
	if err != nil {
		cs.stats.FailedLoads++
		panic(&DamageError{Path: cs.path, Err: err})
	}
	if cs.stats.Loads++; fetched {
		cs.stats.LoadedAhead++
	}
	if c.patch != nil {
		contents = cs.patched(c.patch, contents)
	}
	cs.cache.remove(c)
	if c.weight = uint32(cap(contents)); c.id != 0 { // or else the backlog has counted its size
		c.size = uint32(len(contents))
	}
	if passing {
		cs.cache.add(n, inPassing)
	} else {
		cs.cache.add(n, inKept)
	}
	return &Decoder{buf: contents, chunks: cs}, fetched
}

// release parts a node from its stored copy, and reports whether it was in the cache.
func (cs *Chunks) release(n Node) (cached bool) {
	c := n.chunk()
	if c.awaited {
		cs.captureEarly(n)
	}
	cached = c.cached()
	cs.cache.remove(c)
	cs.cache.dropPatch(c)
	cs.outdate(c)
	return cached
}

// outdate makes a node's chunk garbage of the next checkpoint.
func (cs *Chunks) outdate(c *Chunk) {
	cs.fetcher.withdraw(c.id)
	cs.freed = append(cs.freed, c.id)
	c.id = 0
}

// enlist returns the ID under which the node's present contents are, or will be, stored.
func (cs *Chunks) enlist(n Node) uint64 {
	c := n.chunk()
	if c.id == 0 {
		c.id, c.awaited = cs.nextID, true
		if cs.nextID++; c.patch != nil {
			n = freeze(n)
		}
		cs.awaited = append(cs.awaited, n)
	}
	return c.id
}

// capture copies an awaited node's contents for the checkpoint.
func (cs *Chunks) capture(n Node) {
	c := n.chunk()
	to := inKept
	if c.size == 0 {
		to = inFresh
	}
	c.awaited = false
	c.size = uint32(cs.captured.add(cs, c.id, n.Encode))
	cs.cache.add(n, to)
}

// captureEarly is capture for a node that is about to change. Unlike the others, it does not wait for the disk.
func (cs *Chunks) captureEarly(n Node) {
	if cs.capture(n); n.chunk().cached() {
		cs.cache.early += int64(n.chunk().size)
	}
}

// captureNext captures one of the awaited nodes, and reports false if there was none.
func (cs *Chunks) captureNext() bool {
	if len(cs.awaited) == 0 {
		return false
	}
	n := cs.awaited[0]
	cs.awaited[0], cs.awaited = nil, cs.awaited[1:]
	if !n.chunk().awaited {
		return true
	}
	if f, isPatch := n.(*frozenPatch); isPatch {
		cs.capturePatch(f)
	} else {
		cs.capture(n)
	}
	cs.captured.completeThrough(n.chunk().id)
	return true
}

// parcelWritten takes back a parcel that is on disk, and lets its nodes leave memory.
func (cs *Chunks) parcelWritten(p *parcel) {
	ca := &cs.cache
	ca.writtenBelow, ca.early = max(ca.writtenBelow, p.completeBelow), max(ca.early-int64(len(p.bytes)), 0)
	for _, f := range p.patches {
		ca.rebase(f)
	}
	cs.captured.recycle(p)
}

// canDrop reports whether a discarded structure is there to be dropped, and does not wait for the disk.
func (cs *Chunks) canDrop() bool {
	return len(cs.discarded) > 0 && !slices.ContainsFunc(cs.dropping.held, func(ft *fetch) bool { return !ft.isDone() })
}

// dropNext drops one of the discarded structures, unless that has to be read first.
func (cs *Chunks) dropNext() error {
	last := len(cs.discarded) - 1
	d := cs.discarded[last]
	cs.discarded[last], cs.discarded = nil, cs.discarded[:last]
	err := cs.drop(d)
	if errors.Is(err, ErrMiss) {
		cs.Discard(d)
		return nil
	}
	// What lies below an unreadable node cannot be found, but the node itself can go.
	if n, isNode := d.(Node); err != nil && isNode {
		cs.Forget(n, 0)
	}
	return err
}

func (cs *Chunks) drop(d Droppable) (err error) {
	for _, ft := range cs.dropping.held {
		ft.arrived = true
	}
	cs.Begin(&cs.dropping)
	defer cs.End(&err)
	d.Drop(cs)
	return nil
}
