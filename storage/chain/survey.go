package chain

import (
	"bytes"
	"slices"

	"example.org/broker/storage"
)

// Gap is a run of elements that a survey found lost, and that the chain has closed over.
type Gap struct {
	// Position is that of the first, as it was with all elements there.
	Position, Count int
	// After and Before are the keys of the neighbours, or nil at an end. They are cut to maxGapKey.
	After, Before []byte
}

const maxGapKey = 64

// Gaps claims the holes of a chain that has not changed since it was decoded.
func (c *Chain) Gaps(s *storage.Survey) []Gap {
	details, _ := s.ClaimHole(c.root)
	gaps, _ := details.([]Gap)
	return gaps
}

// Lost claims the holes as Gaps does, and returns how many elements they took.
func (c *Chain) Lost(s *storage.Survey) (count int) {
	for _, gap := range c.Gaps(s) {
		count += gap.Count
	}
	return count
}

// survey reads every node of a chain that is all on disk, one at a time, and drops those that are lost.
func (c *Chain) survey(s *storage.Survey) {
	w := surveyor{Chain: c, survey: s}
	if w.visit(c.root); c.root.count == 0 {
		c.root = c.root.newSegment()
	}
	for len(c.root.children) == 1 {
		c.root = c.root.children[0]
	}
	if len(w.gaps) > 0 {
		s.Hole(c.root, w.gaps)
	}
}

type surveyor struct {
	*Chain
	survey   *storage.Survey
	position int
	last     []byte // the key before position
	gaps     []Gap
}

// visit leaves a node on disk if it is whole, and else with the count of what is left.
func (w *surveyor) visit(n *node) {
	d := w.survey.Read(n)
	if d == nil {
		w.skip(n)
		return
	}
	if n.decode(d); n.height == 0 {
		w.pass(n)
		n.unload()
		return
	}
	whole := n.count
	n.count, n.bytes = 0, 0
	for _, child := range n.children {
		w.visit(child)
		n.count, n.bytes = n.count+child.count, n.bytes+child.bytes
	}
	if n.count == whole {
		n.unload()
		return
	}
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.count == 0 })
	w.chunks.WillChange(n)
}

// openGap returns the gap that reaches up to the position, if there is one.
func (w *surveyor) openGap() *Gap {
	if len(w.gaps) > 0 {
		if gap := &w.gaps[len(w.gaps)-1]; gap.Position+gap.Count == w.position {
			return gap
		}
	}
	return nil
}

func (w *surveyor) skip(n *node) {
	if gap := w.openGap(); gap != nil {
		gap.Count += n.count
	} else if n.count > 0 {
		w.gaps = append(w.gaps, Gap{Position: w.position, Count: n.count, After: bytes.Clone(w.last)})
	}
	w.position += n.count
	n.count, n.bytes = 0, 0
}

func (w *surveyor) pass(n *node) {
	if n.count == 0 {
		return
	}
	key := func(i int) []byte { k := w.key(n.element(i)); return k[:min(len(k), maxGapKey)] }
	if gap := w.openGap(); gap != nil {
		gap.Before = bytes.Clone(key(0))
	}
	w.position, w.last = w.position+n.count, key(n.count-1)
}
