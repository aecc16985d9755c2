package chain

import (
	"slices"

	"example.org/broker/storage"
)

// A reader that keeps going has twice as many segments read ahead each time, up to either limit.
const (
	maxStreak  = 7
	aheadBytes = 1 << 20

	// topUpEvery is how many segments are asked for together from then on, since waking a goroutine for each
	// costs about as much as reading it.
	topUpEvery = 8
)

// markLife is for how many of a chain's loads a streak counts, and so how many readers are read ahead at once.
// Reads at random would otherwise mark every segment in time, and each would then be taken for part of a scan.
const markLife = 32

// tailBytes is the part of a chain's end that counts as in use even if it was loaded in sequence. Readers of the
// latest entries come back for them, and a scan would otherwise push them out with what it has passed.
const tailBytes = 1 << 20

// Need loads the elements that there are of count from position i on. A command calls it before its first
// change if it uses them afterwards, so that it can still wait for the disk, or fail, without harm.
func (c *Chain) Need(i, count int) {
	end := i + min(count, c.Len()-i)
	for i = max(i, 0); i < end; {
		leaf, within := c.leafAt(i)
		i += leaf.count - within
	}
}

// NeedToInsert is Need for an insertion at an end of an Unordered chain, which can do without the segment there.
func (c *Chain) NeedToInsert(i int) {
	for n := c.root; n.height > 0; {
		var k int
		k, i = c.load(n).childAt(i)
		n = n.children[k]
	}
}

// Warm has the next node on the way to either end read ahead, and never waits. Only small segments are,
// since it is a guess that they are needed.
func (c *Chain) Warm() {
	for _, direction := range [...]int{toFirst, toLast} {
		n := c.root
		for ; n.height > 0; n = n.children[n.entry(direction)] {
			if !n.resident && !c.chunks.Fetched(n.handle()) {
				break
			}
			c.load(n)
		}
		if !n.resident && n.storedSize() <= 2*settledBytes {
			c.chunks.ReadAhead(n.handle(), n.storedSize())
		}
	}
}

// InMemory reports whether the chain is short, and none of it has to be loaded.
func (c *Chain) InMemory() bool {
	return c.root.resident && c.root.height <= 1 && !slices.ContainsFunc(c.root.children, func(n *node) bool { return !n.resident })
}

// load makes a node ready to be read.
func (c *Chain) load(n *node) *node {
	if n.resident {
		n.Use()
	} else {
		c.bringIn(n)
	}
	return n
}

// child is load for the k-th child of a branch.
func (c *Chain) child(parent *node, k int) *node {
	n := parent.children[k]
	if n.resident {
		n.Use()
	} else {
		c.readAhead(parent, k, c.bringIn(n))
	}
	return n
}

// bringIn loads a node that is not in memory, and reports whether it had been read in the background.
func (c *Chain) bringIn(n *node) (fetched bool) {
	c.loads++
	streak := c.streakOf(n)
	passing := n.height == 0 && (streak > 1 || streak < -1) && !c.root.endsWith(n, new(tailBytes))
	d, fetched := c.chunks.LoadEvictable(n.handle(), n.storedSize(), passing)
	n.decode(d)
	c.weigh(n)
	return fetched
}

// streakOf returns a node's streak, which it forgets if that is too old.
func (c *Chain) streakOf(n *node) int8 {
	if c.loads-n.markedAt > markLife {
		n.streak = 0
	}
	return n.streak
}

// endsWith reports whether a segment is among the last so many bytes below n. It counts those down.
func (n *node) endsWith(segment *node, bytes *int) bool {
	if len(n.children) == 0 {
		*bytes -= n.packedSize()
	}
	for k := len(n.children) - 1; k >= 0 && *bytes > 0; k-- {
		if n.children[k].endsWith(segment, bytes) {
			return true
		}
	}
	return n == segment
}

// readable loads a node, and reports false if it is damaged.
func (c *Chain) readable(n *node) bool {
	var err error
	func() {
		defer storage.CatchDamage(&err)
		c.load(n)
	}()
	return err == nil
}

// readAhead follows the load of a branch's k-th child. It keeps no state for a reader, so several of
// them can be under way in one chain, each over many commands. Instead a segment that is loaded marks its
// neighbours: a node's streak is how many were loaded in a row up to it, and negative if that was from
// the end towards the start.
func (c *Chain) readAhead(parent *node, k int, fetched bool) {
	n := parent.children[k]
	streak := int(n.streak)
	n.streak = 0
	if n.height > 0 {
		c.passOn(n, streak)
		return
	}
	if streak == 0 {
		if k > 0 {
			c.mark(parent.children[k-1], -1)
		}
		if k+1 < len(parent.children) {
			c.mark(parent.children[k+1], 1)
		}
		return
	}

	step, length := 1, streak
	if streak < 0 {
		step, length = -1, -streak
	}
	if !fetched {
		length = min(length, 2) // what was read ahead did not last until it was needed
	}
	if next := k + step; length == maxStreak && k%topUpEvery != 0 && n.bytes <= segmentBytes && uint(next) < uint(len(parent.children)) {
		c.mark(parent.children[next], streak)
		return
	}
	w := window{Chain: c, step: step, streak: step * min(length+1, maxStreak), segments: 1 << (length - 1), bytes: aheadBytes}
	if w.along(parent, k+step) {
		w.beyond(c.root, parent)
	}
}

func (c *Chain) mark(n *node, streak int) {
	if !n.resident {
		n.streak, n.markedAt = int8(streak), c.loads
	}
}

// passOn hands the streak of a branch that was just loaded to the child at which its reader enters.
func (c *Chain) passOn(n *node, streak int) {
	if streak != 0 {
		c.mark(n.children[n.entry(streak)], streak)
	}
}

// entry is the first child in a direction.
func (n *node) entry(direction int) int {
	if direction < 0 {
		return len(n.children) - 1
	}
	return 0
}

// window is what is left to read ahead. Its methods report whether to go on.
type window struct {
	*Chain
	step, streak    int
	segments, bytes int
}

// along reads ahead below a branch, from its k-th child on.
func (w *window) along(parent *node, k int) bool {
	for ; 0 <= k && k < len(parent.children); k += w.step {
		n := parent.children[k]
		if !n.resident && n.height > 0 && w.chunks.Fetched(n.handle()) {
			w.bringIn(n)
		}
		if n.resident && n.height > 0 {
			if !w.along(n, n.entry(w.step)) {
				return false
			}
			continue
		}
		w.mark(n, w.streak)
		if !n.resident && (!w.chunks.ReadAhead(n.handle(), n.storedSize()) || n.height > 0) {
			return false
		}
		if w.segments, w.bytes = w.segments-1, w.bytes-n.bytes; w.segments == 0 || w.bytes <= 0 {
			return false
		}
	}
	return true
}

// beyond reads ahead in what follows a branch, if that lies below n. It reports whether it does.
func (w *window) beyond(n, branch *node) (found bool) {
	if n.height <= branch.height {
		return n == branch
	}
	for k, child := range n.children {
		if child.resident && w.beyond(child, branch) {
			if w.segments > 0 && !w.along(n, k+w.step) {
				w.segments = 0
			}
			return true
		}
	}
	return false
}
