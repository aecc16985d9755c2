package chain

import (
	"slices"

	"example.org/broker/storage"
)

// A reader at random needs a few elements of a segment, and would copy, verify and index all of them. So a large
// segment that was loaded for such a reader leaves an outline behind, by which the next reads only a part. Outlines
// count towards the memory of the branch above, and leave with it.
const (
	minOutlined = 8 << 10
	partBytes   = 2 << 10
	maxParts    = segmentBytes / partBytes
	maxPartKey  = 16

	// glancesPerLoad is how often a segment is read in parts before it is loaded again, in case it is in steady use.
	glancesPerLoad = 64
)

// outline describes a segment as it is stored.
type outline struct {
	parts   []part
	glances uint8
}

type part struct {
	storage.Span
	low [maxPartKey]byte // begins with the first key
}

// view is some neighbouring elements: a segment, or a part of one. Eviction does not disturb it.
type view struct {
	slab    []byte
	offsets []uint32
	start   int // the position of the first
}

func (v *view) element(i int) []byte { return elementAt(v.slab, v.offsets[i]) }

func (n *node) view(start int) view { return view{n.slab, n.offsets(), start} }

// viewAt returns a view with position i.
func (c *Chain) viewAt(i int) view {
	if f := c.fingerAt(i); f != nil {
		return c.load(f.segment).view(f.start)
	}
	c.chunks.MakeRoom()
	n, within := c.load(c.root), i
	for n.height > 0 {
		var k int
		k, within = n.childAt(within)
		if child := n.children[k]; !child.resident {
			if v, ok := c.glance(child, i-within, func(_ []byte, first int) bool { return first > within }); ok {
				return v
			}
		}
		n = c.childToRead(n, k)
	}
	return n.view(i - within)
}

// glance reads the last part of a segment that has not reached some point, or else the first, if that can be done
// without loading it. start is the segment's position, and reached gets a part's first key and its place in the segment.
//
// A command that has begun to change data keeps to the parts. It has checked only those, and damage to the rest would
// now stop the broker.
func (c *Chain) glance(n *node, start int, reached func(low []byte, first int) bool) (v view, ok bool) {
	o := n.outline
	if o == nil || !c.chunks.Altered() && c.prefersToLoad(n) {
		return v, false
	}
	k, first := 0, 0
	for ; k+1 < len(o.parts) && !reached(o.parts[k+1].low[:c.keySize], first+int(o.parts[k].Strings)); k++ {
		first += int(o.parts[k].Strings)
	}
	c.loads++
	v.slab, v.offsets = c.chunks.Excerpt(n, o.parts[k].Span)
	v.start = start + first
	return v, v.slab != nil
}

// prefersToLoad counts a glance at a segment, unless that is part of a scan.
func (c *Chain) prefersToLoad(n *node) bool {
	if c.streakOf(n) != 0 {
		return true
	}
	n.outline.glances++
	return n.outline.glances%glancesPerLoad == 0
}

// childToRead is child for a reader that can do with a view.
func (c *Chain) childToRead(parent *node, k int) *node {
	n := parent.children[k]
	if n.resident {
		n.Use()
		return n
	}
	atRandom := c.streakOf(n) == 0
	if c.child(parent, k); atRandom && n.outline == nil && len(n.slab) >= minOutlined && n.count > 1 && !n.Patched() && c.keySize <= maxPartKey {
		n.outline = c.outlineOf(n)
		c.weigh(parent)
	}
	return n
}

// outlineOf needs a segment that was just loaded.
func (c *Chain) outlineOf(n *node) *outline {
	parts, offsets := make([]part, 0, maxParts), n.offsets()
	for first := 0; first < n.count; {
		from, to := int(offsets[first]), len(n.slab)
		next, _ := slices.BinarySearch(offsets, uint32(from+max(partBytes, to/maxParts+1)))
		if next < n.count {
			to = int(offsets[next])
		}
		p := part{Span: storage.NewSpan(n.slab, from, to, next-first)}
		if copy(p.low[:], c.key(n.element(first))) != int(c.keySize) {
			return nil
		}
		parts, first = append(parts, p), next
	}
	return &outline{parts: parts}
}
