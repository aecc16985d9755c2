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
//	changed ──checkpoint begins──▶ storing ──captured──▶ kept ◀── loaded ──▶ passing
//
// What a sequential reader loads is only passing, and leaves first. So a scan of any length displaces
// no more than a quarter of the budget.
type cache struct {
	budget int64
	bytes  int64 // of kept and passing

	kept, passing line

	// changed is the memory of the nodes that changed in this epoch, which lasts from the beginning of one
	// checkpoint to that of the next. storing is what is left of the epoch before. Starting from zero
	// each time forgets any that were built but never became part of the data.
	changed, storing int64
	epoch            uint32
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
	inChanged
	inOwner
)

// line is stored nodes in order of arrival. The oldest leaves first, but one that was used meanwhile gets
// a second chance.
type line struct {
	bytes   int64
	nodes   int
	entries []cacheEntry // also those of nodes that changed since, until they are passed
}

type cacheEntry struct {
	node Evictable
	id   uint64
}

func (e cacheEntry) outdated() bool { return e.node.chunk().id != e.id }

// add counts a node that is stored.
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
	l.entries = append(l.entries, cacheEntry{evictable, c.id})
	l.nodes++
	c.account, c.used = to, false
	ca.count(c, int64(c.weight))
}

// addChanged counts a node that is not.
func (ca *cache) addChanged(c *Chunk) {
	ca.remove(c)
	c.account, c.epoch = inChanged, ca.epoch
	ca.count(c, int64(c.weight))
}

func (ca *cache) remove(c *Chunk) {
	ca.count(c, -int64(c.weight))
	if c.cached() {
		ca.line(c.account).nodes--
	}
	c.account = uncounted
}

// count adds to the sum that a node's weight belongs to.
func (ca *cache) count(c *Chunk, bytes int64) {
	switch {
	case c.cached():
		ca.bytes += bytes
		ca.line(c.account).bytes += bytes
	case c.account == uncounted:
	case c.account == inOwner:
		ca.inlined += bytes
	case c.epoch == ca.epoch:
		ca.changed += bytes
	case c.epoch == ca.epoch-1:
		ca.storing = max(ca.storing+bytes, 0)
	}
}

func (ca *cache) line(of account) *line {
	if of == inPassing {
		return &ca.passing
	}
	return &ca.kept
}

func (ca *cache) checkpointBegan() {
	ca.changed, ca.storing = 0, ca.changed
	ca.epoch++
}

func (ca *cache) checkpointEnded(nextID uint64) { ca.storing, ca.writtenBelow = 0, nextID }

// Weigh must follow a load of an evictable node, and any change to it, with the bytes that it then has
// allocated.
func (cs *Chunks) Weigh(c *Chunk, bytes int) {
	ca := &cs.cache
	if c.id == 0 && (c.account != inChanged || c.epoch != ca.epoch) {
		ca.addChanged(c)
	}
	ca.count(c, int64(bytes)-int64(c.weight))
	c.weight = uint32(bytes)
}

// MayInline reports whether a node of size stored bytes should be stored inside its owner, and so stay
// in memory. That saves a chunk, but such nodes get no more than an eighth of the budget, unless they are
// as small as a key.
func (cs *Chunks) MayInline(c *Chunk, size int) bool {
	const keySize = 64
	ca := &cs.cache
	return int64(size) <= min(keySize, ca.budget) || ca.inlined+int64(size) <= ca.budget/8 || c.account == inOwner && ca.inlined <= ca.budget/4
}

// Inlined is Weigh for a node that is stored inside its owner.
func (cs *Chunks) Inlined(c *Chunk, bytes int) {
	cs.cache.remove(c)
	c.account, c.weight, c.size = inOwner, uint32(bytes), 0
	cs.cache.count(c, int64(bytes))
}

// maxUnstored is the share of the budget for changed nodes. It grows where each checkpoint must also
// rewrite much data that is always in memory, or a backlog would have that written over and over.
func (cs *Chunks) maxUnstored() int64 {
	return max(cs.cache.budget/4*3, minUnstored, 2*payback*cs.backlog.changed)
}

// wantsCheckpoint and wantsPause tell that changed nodes have half of their share, and all of it.
func (cs *Chunks) wantsCheckpoint() bool { return cs.cache.changed > cs.maxUnstored()/2 }

func (cs *Chunks) wantsPause() bool {
	unstored := cs.cache.changed + cs.cache.storing
	return unstored > minUnstored && unstored > cs.maxUnstored() && cs.cache.changed > cs.maxUnstored()/8
}

// overBudget reports whether stored nodes should leave. They may always have an eighth of the budget.
func (cs *Chunks) overBudget() bool {
	ca := &cs.cache
	return ca.bytes > ca.budget/8 && ca.bytes+ca.changed+ca.storing+min(ca.inlined, ca.budget/8)+cs.fetcher.bytes > ca.budget
}

// shrink looks at up to limit nodes to get within the budget, and reports whether it should go on.
func (cs *Chunks) shrink(limit int) bool {
	ca, progress := &cs.cache, false
	first, second := &ca.kept, &ca.passing
	for ; limit > 0 && cs.overBudget(); limit-- {
		l, other := first, second
		if ca.passing.bytes > ca.bytes/4 {
			l, other = second, first
		}
		// A branch in one line may be waiting for its segments in the other.
		if cs.evictOldest(l) || cs.evictOldest(other) {
			progress = true
		}
	}
	return progress && cs.overBudget()
}

// evictOldest reports whether it got any nearer to freeing a node of the line.
func (cs *Chunks) evictOldest(l *line) bool {
	if len(l.entries) == 0 {
		return false
	}
	entry := l.entries[0]
	l.entries[0], l.entries = cacheEntry{}, l.entries[1:]
	ca, c := &cs.cache, entry.node.chunk()
	switch {
	case entry.outdated():
	case entry.id < ca.writtenBelow && (!c.used || c.account == inPassing) && entry.node.Evict(cs):
		ca.remove(c)
	default:
		used := c.used
		c.used = false
		l.entries = append(l.entries, entry)
		return used
	}
	return true
}

// MakeRoom evicts a few nodes if the cache is over its budget. A structure calls it before it walks
// to a node that it may have to load, at a moment when it relies on no node being in memory.
func (cs *Chunks) MakeRoom() {
	if cs.overBudget() {
		cs.shrink(8)
	}
}

// CacheStats describe the memory and the reads of evictable nodes for an operator.
type CacheStats struct {
	// The bytes under the budget: of nodes that could leave, that await a checkpoint, and that were read
	// in the background.
	Stored, Unstored, Fetched int64
	// Loads counts the chunks brought into memory, LoadedAhead those of them that had been read in the
	// background, and Misses the times that a command was put off for one.
	Loads, LoadedAhead, Misses int64
	FailedLoads                int64
}

// Stats returns the present figures.
func (cs *Chunks) Stats() CacheStats {
	stats := cs.stats
	stats.Stored, stats.Unstored, stats.Fetched = cs.cache.bytes, cs.cache.changed+cs.cache.storing, cs.fetcher.bytes
	return stats
}
