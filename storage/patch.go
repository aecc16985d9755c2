package storage

import (
	"bytes"
	"slices"
	"unsafe"
)

// A change to a few bytes of a large node would keep all of it in memory until the next checkpoint, and changes at
// random would then have checkpoints follow each other, each rewriting hundreds of bytes for one. So such a node
// keeps a patch: the chunk that it was, and a log of the edits since. It can leave memory like a stored node, and a
// load applies the edits again. Only memory has patches: a checkpoint stores the whole node.
//
// The base outlives the patch, because it is garbage of the very checkpoint that stores the node. A copy of a
// patch may be stored one checkpoint later than its original, and so borrows the base.

// Patcher appends to dst the stored form that results from edits to another. Any goroutine may call it.
type Patcher func(dst, base, edits []byte) []byte

type patch struct {
	base  uint64
	edits []byte // only ever appended to
	apply Patcher
	cost  int64 // what it has added to the cache's changed bytes in this epoch
}

// patchOverhead is what a patch takes besides its edits.
const patchOverhead = int64(unsafe.Sizeof(patch{}) + unsafe.Sizeof(frozenPatch{}))

// editsShare is the part of a node's size from which its edits are not worth keeping and applying.
const editsShare = 4

// Backed reports whether the node is stored or has a patch. It may then be out of memory, and needs WillChange or
// WillPatch before it changes.
func (c *Chunk) Backed() bool { return c.id != 0 || c.patch != nil }

// Patched reports whether the node has a patch. Its parent must then stay in memory.
func (c *Chunk) Patched() bool { return c.patch != nil }

// source is the chunk from which a node that is Backed is loaded.
func (c *Chunk) source() uint64 {
	if c.patch != nil {
		return c.patch.base
	}
	return c.id
}

// WillPatch is WillChange for a loaded node without children, whose change apply can repeat from the bytes of edit.
func (cs *Chunks) WillPatch(n Evictable, apply Patcher, edit ...[]byte) {
	c, size := n.chunk(), 0
	for _, piece := range edit {
		size += len(piece)
	}
	if c.patch != nil {
		size += len(c.patch.edits)
	}
	if !c.Backed() || !cs.inStore() || size > int(c.size)/editsShare {
		cs.WillChange(n)
		return
	}
	if c.patch == nil {
		if c.awaited {
			cs.captureEarly(n)
		}
		c.patch = &patch{base: c.id, apply: apply}
	}
	p, cost := c.patch, int64(0)
	if c.id != 0 {
		cs.outdate(c)
		cs.backlog.pinned += int64(c.size)
		cost = patchOverhead
	}
	cost -= int64(cap(p.edits))
	for _, piece := range edit {
		p.edits = append(p.edits, piece...)
	}
	cs.cache.charge(p, cost+int64(cap(p.edits)))
}

// Duplicate makes a new node, which is not in memory, a copy of a loaded one without children. It reports false if
// that takes a copy in memory.
func (cs *Chunks) Duplicate(n, of Evictable, apply Patcher) bool {
	c, original := n.chunk(), of.chunk()
	if !cs.inStore() || !original.Backed() || original.source() >= cs.cache.writtenBelow {
		return false
	}
	c.patch, c.size = &patch{base: original.source(), apply: apply}, original.size
	if p := original.patch; p != nil {
		c.patch.edits = slices.Clip(p.edits)
		cs.borrowed = append(cs.borrowed, p.base)
	}
	cs.backlog.pinned += int64(c.size)
	cs.cache.charge(c.patch, patchOverhead+int64(len(c.patch.edits)))
	return true
}

// reprieve returns the running checkpoint's garbage without what was borrowed, which it leaves to the next. The stored
// list still has those, and rightly so: no patch outlasts a restart.
func (cs *Chunks) reprieve(garbage []uint64) []uint64 {
	if len(cs.borrowed) == 0 {
		return garbage
	}
	slices.Sort(cs.borrowed)
	return slices.DeleteFunc(garbage, func(id uint64) bool {
		_, borrowed := slices.BinarySearch(cs.borrowed, id)
		if borrowed {
			cs.freed = append(cs.freed, id)
		}
		return borrowed
	})
}

func (ca *cache) charge(p *patch, bytes int64) {
	p.cost += bytes
	ca.changed += bytes
}

func (ca *cache) dropPatch(c *Chunk) {
	if c.patch != nil {
		ca.changed -= c.patch.cost
		c.patch = nil
	}
}

// patched returns a node's present contents, given those of its base, which it uses up.
func (cs *Chunks) patched(p *patch, base []byte) []byte {
	contents := p.apply(cs.Slab(len(base)), base, p.edits)
	if cs.fetcher.byID[p.base] == nil {
		cs.retire(base)
	}
	return contents
}

// frozenPatch awaits capture in place of a node with a patch, which can therefore change again without being copied
// first.
type frozenPatch struct {
	Chunk
	was  patch
	live *patch
	node Node
	// deferred says that the archiver is to apply it.
	deferred bool
}

// freeze follows the enlisting of a node with a patch.
func freeze(n Node) *frozenPatch {
	c := n.chunk()
	f := &frozenPatch{Chunk: Chunk{id: c.id, size: c.size, awaited: true}, was: *c.patch, node: n, live: c.patch}
	c.awaited, c.patch.cost = false, 0
	return f
}

// Encode is for a node that is in memory, and has not changed again.
func (f *frozenPatch) Encode(e *Encoder) { f.node.Encode(e) }

// capturePatch leaves it to the archiver to read the base, unless the contents are at hand.
func (cs *Chunks) capturePatch(f *frozenPatch) {
	c := f.node.chunk()
	if f.deferred = c.id != f.id || !c.cached(); f.deferred {
		cs.captured.addPatch(f, int(f.size))
	} else {
		cs.captured.addPatch(f, 0)
		c.size = uint32(cs.captured.add(cs, f.id, f.Encode))
	}
}

// applyPatches completes a parcel.
func (a *archiver) applyPatches(p *parcel) error {
	for _, f := range p.patches {
		if !f.deferred {
			continue
		}
		base, err := a.db.read(f.was.base)
		if err != nil {
			return &DamageError{Path: a.chunksDir, Err: err}
		}
		p.bytes = f.was.apply(p.bytes, base, f.was.edits)
		p.closeChunk(f.id)
		a.db.slabs.put(base)
	}
	return nil
}

// rebase follows the writing of a frozen patch's chunk, and leaves its node with only the edits since.
func (ca *cache) rebase(f *frozenPatch) {
	ca.storing = max(ca.storing-f.was.cost, 0)
	switch c := f.node.chunk(); {
	case c.patch != f.live:
	case c.id == f.id:
		c.patch = nil
	default:
		c.patch.base, c.patch.edits = f.id, bytes.Clone(c.patch.edits[len(f.was.edits):])
		ca.charge(c.patch, max(int64(cap(c.patch.edits))+patchOverhead-c.patch.cost, 0))
	}
}
