package storage

// The shares of the cache's budget. docs/backlog.md has them as a table.

// window is for what only passes through. A small budget has nothing to spare beyond it.
func (ca *cache) window() int64 {
	const enough = 64 << 20
	return min(ca.budget, max(ca.budget/2, enough))
}

// maxNew is for changes other than rewritten nodes. It grows where each checkpoint must also rewrite much data that
// is always in memory, or a backlog would have that written over and over.
func (cs *Chunks) maxNew() int64 {
	return max(cs.cache.window()/4*3, minUnstored, 2*payback*cs.backlog.changed)
}

// maxUnstored is for all changes. Rewritten nodes may also take what lies beyond the window.
func (cs *Chunks) maxUnstored() int64 { return cs.maxNew() + cs.cache.budget - cs.cache.window() }

// maxRewrite bounds the time and the disk space of a checkpoint, since patches of a few bytes each have a whole
// node written again.
func (cs *Chunks) maxRewrite() int64 { return 16 * cs.maxUnstored() }

func (ca *cache) unstored() int64 { return ca.changed + ca.storing + ca.early }

// unstoredNew leaves out the nodes that are rewritten.
func (ca *cache) unstoredNew() int64 {
	return ca.changed - ca.rewritten + max(ca.storing-ca.rewriting, 0)
}

// Crowded reports whether a node has so many like it that room to grow in would only use up their share.
func (cs *Chunks) Crowded(c *Chunk) bool {
	return cs.cache.changed > minUnstored || c.InOwner() && cs.cache.inlined > minUnstored
}

// wantsCheckpoint reports whether changes have so much of their share that the rest is needed while they are stored.
// New nodes go on coming meanwhile, but rewritten ones are mostly the same again.
func (cs *Chunks) wantsCheckpoint() bool {
	ca, half := &cs.cache, cs.maxNew()/2
	return ca.changed-ca.rewritten > half || ca.changed > cs.maxUnstored()-half || cs.backlog.pinned > cs.maxRewrite()/2
}

// wantsPause reports whether changes have all of their share.
func (cs *Chunks) wantsPause() bool {
	ca, maxNew := &cs.cache, cs.maxNew()
	return ca.changed > maxNew/8 && (ca.unstoredNew() > maxNew || ca.unstored() > cs.maxUnstored()) || cs.backlog.pinned > cs.maxRewrite()
}

// overBudget reports whether stored nodes should leave. They may always have an eighth of the budget.
func (cs *Chunks) overBudget() bool {
	ca := &cs.cache
	return ca.bytes > ca.budget/8 && ca.bytes+ca.unstored()+cs.fetcher.bytes > ca.budget
}

// overWindow is overBudget for the nodes that are fresh or passing.
func (cs *Chunks) overWindow() bool {
	ca := &cs.cache
	bytes := ca.bytes - ca.kept.bytes
	return bytes > ca.window()/8 && bytes+ca.unstoredNew()+cs.fetcher.bytes > ca.window()
}

// MakeRoom evicts a few nodes if the cache is over its budget. A structure calls it before it walks
// to a node that it may have to load, at a moment when it relies on no node being in memory.
func (cs *Chunks) MakeRoom() {
	if cs.overBudget() || cs.overWindow() {
		cs.shrink(8)
	}
}

// shrink looks at up to limit nodes to get within the budget, and reports whether it should go on.
func (cs *Chunks) shrink(limit int) bool {
	ca, progress := &cs.cache, false
	for ; cs.overBudget() || cs.overWindow(); limit-- {
		if limit == 0 {
			return progress
		}
		// A scan of any length displaces no more than a quarter of what is fresh.
		first, second := &ca.fresh, &ca.passing
		if 3*ca.passing.bytes > ca.fresh.bytes {
			first, second = second, first
		}
		// A branch in one line may be waiting for its segments in another.
		keptFirst := !cs.overWindow() && ca.bytes-ca.kept.bytes <= ca.budget/16
		if keptFirst && cs.evictOldest(&ca.kept) || cs.evictOldest(first) || cs.evictOldest(second) ||
			!keptFirst && cs.overBudget() && cs.evictOldest(&ca.kept) {
			progress = true
		}
	}
	return false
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
	case c.source() < ca.writtenBelow && (!c.used || c.account == inPassing) && entry.node.Evict(cs):
		ca.remove(c)
	default:
		used := c.used
		c.used = false
		l.entries = append(l.entries, entry)
		return used
	}
	return true
}
