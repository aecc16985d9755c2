package storage

import "slices"

// Evictable is a node whose contents may leave memory while they are stored. It tells the cache of its
// memory with Chunks.Weigh.
type Evictable interface {
	Node
	// Evict frees the contents, or reports false if they must stay for now.
	Evict(*Chunks) bool
}

// minUnstored is the memory that changes may take however small the budget is, so that a checkpoint is
// worth its syncs.
const minUnstored = 16 << 20

// cache holds the memory of all evictable nodes to one budget. Stored nodes leave; changed ones have a
// checkpoint begin, and then make writers wait for it.
//
//	new ───────checkpoint──▶ fresh      loaded in sequence ──▶ passing
//	rewritten ──checkpoint──▶ kept ◀── loaded at random
//
// A backlog that fills or drains has no use for more memory, so what is new, fresh or passing shares a window of
// the budget. Only data that is read or changed here and there takes the rest.
type cache struct {
	budget int64
	bytes  int64 // of the lines

	kept, passing, fresh line
	tickets              uint32

	// changed is the memory of the nodes and patches that changed in this epoch, which lasts from the beginning of one
	// checkpoint to that of the next. storing is what is left of the epoch before. Starting from zero
	// each time forgets any that were built but never became part of the data.
	changed, storing int64
	epoch            uint32
	// rewritten is the part of changed that is nodes which had been stored. rewriting is what that was when
	// the running checkpoint began.
	rewritten, rewriting int64
	// early is about the size of the copies that changes have forced on the checkpoint, ahead of the disk.
	early int64
	// inlined is the memory of nodes that are stored inside an owner which never leaves memory.
	inlined int64

	// writtenBelow bounds the IDs that can be read back. Later ones are on their way to the disk.
	writtenBelow uint64
}

// account says where a node's weight is counted.
type account uint8

const (
	uncounted account = iota
	inKept
	inPassing
	inFresh
	inNew
	inRewritten
	inOwner
)

// line is nodes that could leave, in order of arrival. The oldest leaves first, but one that was used meanwhile gets
// a second chance.
type line struct {
	bytes   int64
	nodes   int
	entries []cacheEntry // also those of nodes that have left the line, until they are passed
}

type cacheEntry struct {
	node   Evictable
	ticket uint32
}

func (e cacheEntry) outdated() bool {
	c := e.node.chunk()
	return !c.cached() || c.stamp != e.ticket
}

// add counts a node that is Backed.
func (ca *cache) add(n Node, to account) {
	evictable, ok := n.(Evictable)
	if !ok {
		return
	}
	c, l := n.chunk(), ca.line(to)
	ca.remove(c)
	if len(l.entries) > 2*l.nodes+1024 {
		l.entries = slices.DeleteFunc(l.entries, cacheEntry.outdated)
	}
	ca.tickets++
	l.entries = append(l.entries, cacheEntry{evictable, ca.tickets})
	l.nodes++
	c.account, c.stamp, c.used = to, ca.tickets, false
	ca.count(c, int64(c.weight))
}

// addChanged counts a node that is not.
func (ca *cache) addChanged(c *Chunk, to account) {
	ca.remove(c)
	c.account, c.stamp = to, ca.epoch
	ca.count(c, int64(c.weight))
}

func (ca *cache) remove(c *Chunk) {
	ca.count(c, -int64(c.weight))
	if c.cached() {
		ca.line(c.account).nodes--
	}
	c.account = uncounted
}

// count adds to the sums that a node's weight belongs to.
func (ca *cache) count(c *Chunk, bytes int64) {
	switch {
	case c.cached():
		ca.bytes += bytes
		ca.line(c.account).bytes += bytes
	case c.account == uncounted:
	case c.account == inOwner:
		ca.inlined += bytes
	case c.stamp == ca.epoch:
		if ca.changed += bytes; c.account == inRewritten {
			ca.rewritten += bytes
		}
	case c.stamp == ca.epoch-1:
		ca.storing = max(ca.storing+bytes, 0)
	}
}

func (ca *cache) line(of account) *line {
	switch of {
	case inPassing:
		return &ca.passing
	case inFresh:
		return &ca.fresh
	}
	return &ca.kept
}

func (ca *cache) checkpointBegan() {
	ca.changed, ca.storing, ca.rewritten, ca.rewriting = 0, ca.changed, 0, ca.rewritten
	ca.epoch++
}

func (ca *cache) checkpointEnded(nextID uint64) {
	ca.storing, ca.rewriting, ca.early, ca.writtenBelow = 0, 0, 0, nextID
}

// Weigh must follow a load of an evictable node, and any change to it, with the bytes that it then has
// allocated.
func (cs *Chunks) Weigh(c *Chunk, bytes int) {
	ca := &cs.cache
	if !c.Backed() && (c.account != inNew && c.account != inRewritten || c.stamp != ca.epoch) {
		ca.addChanged(c, inNew)
	}
	ca.count(c, int64(bytes)-int64(c.weight))
	c.weight = uint32(bytes)
}

// MayInline reports whether a node of size stored bytes should be stored inside its owner, and so stay
// in memory. That saves a chunk, and its changes hasten no checkpoint. Such nodes are outside the budget, and
// get half as much as its window, unless they are as small as a key.
func (cs *Chunks) MayInline(c *Chunk, size int) bool {
	ca, allowance := &cs.cache, cs.cache.window()/2
	if c.InOwner() {
		allowance += allowance / 8 // so that none goes back and forth
	}
	return int64(size) <= min(KeySized, ca.budget) || ca.inlined+int64(size) <= allowance
}

// KeySized is a size that costs less inside an owner than a chunk of its own would.
const KeySized = 64

// InOwner reports whether the node was last weighed by Inlined.
func (c *Chunk) InOwner() bool { return c.account == inOwner }

// Inlined is Weigh for a node that is stored inside its owner.
func (cs *Chunks) Inlined(c *Chunk, bytes int) {
	cs.cache.remove(c)
	c.account, c.weight, c.size = inOwner, uint32(bytes), 0
	cs.cache.count(c, int64(bytes))
}

// CacheStats describe the memory and the reads of evictable nodes for an operator.
type CacheStats struct {
	// The bytes under the budget: of nodes that could leave, that await a checkpoint, and that were read
	// in the background.
	Stored, Unstored, Fetched int64
	// Inlined is the bytes beside the budget, of nodes that stay with their owners.
	Inlined int64
	// Loads counts the chunks brought into memory, LoadedAhead those of them that had been read in the
	// background, and Misses the times that a command was put off for one.
	Loads, LoadedAhead, Misses int64
	FailedLoads                int64
}

// Stats returns the present figures.
func (cs *Chunks) Stats() CacheStats {
	stats := cs.stats
	stats.Stored, stats.Unstored, stats.Fetched = cs.cache.bytes, cs.cache.unstored(), cs.fetcher.bytes
	stats.Inlined = cs.cache.inlined
	return stats
}
