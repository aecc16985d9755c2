package storage

import "slices"

// Evictable is a node whose contents may leave memory while they are stored.
type Evictable interface {
	Node
	// Evict frees the contents, or reports false if they must stay for now.
	Evict() bool
}

// cache keeps the stored, evictable nodes in memory under a budget. It evicts the oldest first, but
// gives a second chance to one that was used meanwhile.
type cache struct {
	budget int64
	bytes  int64
	nodes  int
	queue  []cacheEntry // also holds entries of nodes that changed since, until they are passed
	// writtenBelow bounds the IDs that can be read back. Later ones are in the running checkpoint.
	writtenBelow uint64
}

type cacheEntry struct {
	node Evictable
	id   uint64
}

func (e cacheEntry) outdated() bool { return e.node.chunk().id != e.id }

func (ca *cache) add(n Node) {
	evictable, ok := n.(Evictable)
	if !ok {
		return
	}
	if len(ca.queue) > 2*ca.nodes+1024 {
		ca.queue = slices.DeleteFunc(ca.queue, cacheEntry.outdated)
	}
	c := n.chunk()
	c.cached, c.used = true, false
	ca.bytes += int64(c.size)
	ca.nodes++
	ca.queue = append(ca.queue, cacheEntry{evictable, c.id})
}

func (ca *cache) remove(c *Chunk) {
	if c.cached {
		c.cached = false
		ca.bytes -= int64(c.size)
		ca.nodes--
	}
}

// shrink looks at up to limit nodes to get within the budget, and reports whether it should go on.
func (ca *cache) shrink(limit int) bool {
	progress := false
	for ; limit > 0 && ca.bytes > ca.budget; limit-- {
		entry := ca.queue[0]
		ca.queue[0], ca.queue = cacheEntry{}, ca.queue[1:]
		c := entry.node.chunk()
		switch {
		case entry.outdated():
			progress = true
		case entry.id < ca.writtenBelow && !c.used && entry.node.Evict():
			ca.remove(c)
			progress = true
		default:
			progress = progress || c.used
			c.used = false
			ca.queue = append(ca.queue, entry)
		}
	}
	return progress && ca.bytes > ca.budget
}

// MakeRoom evicts a few nodes if the cache is over its budget. A structure calls it before it walks
// to a node that it may have to load, at a moment when it relies on no node being in memory.
func (cs *Chunks) MakeRoom() {
	if cs.cache.bytes > cs.cache.budget {
		cs.cache.shrink(8)
	}
}
