package chain

// Queues and logs change at their ends, and between two checkpoints nearly always in a segment that has changed
// before and has room. These short cuts then load, split, merge and weigh nothing. They report false if that is
// not so, and have changed nothing.

// The directions in which to enter a branch, so as to get to an end.
const (
	toFirst = 1
	toLast  = -1
)

func (c *Chain) insertAtEnd(i int, element []byte) bool {
	direction := toLast
	if i != c.Len() {
		if direction = toFirst; i != 0 || c.keySize != Unordered {
			return false
		}
	}
	n := c.openEnd(direction)
	if n == nil || n.count == 0 {
		return false
	}
	if i = min(i, n.count); !n.hasRoom(i, element) || !n.fits(element) {
		return false
	}
	n.place(i, element)
	c.recount(direction, 1, len(element))
	return true
}

func (c *Chain) deleteAtEnd(i, count int) bool {
	direction := toFirst
	if i != 0 {
		if direction = toLast; i+count != c.Len() {
			return false
		}
	}
	n := c.openEnd(direction)
	if n == nil || n.count <= count {
		return false
	}
	c.recount(direction, -count, -n.remove(min(i, n.count-count), count))
	return true
}

// openEnd returns the segment at an end, or nil unless it and the way there are open.
func (c *Chain) openEnd(direction int) *node {
	for n := c.root; !n.Backed(); n = n.children[n.entry(direction)] {
		if n.height == 0 {
			return n
		}
	}
	return nil
}

// recount follows a change to the segment at an end.
func (c *Chain) recount(direction, count, bytes int) {
	if c.chunks.Alter(); direction == toFirst {
		c.liftFinger()
	}
	for n := c.root; n.height > 0; n = n.children[n.entry(direction)] {
		n.recount(n.entry(direction), count, bytes)
	}
}
