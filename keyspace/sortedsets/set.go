// Package sortedsets has the sorted set type: distinct members, ordered by score and then by their bytes.
//
// A small set is packed next to its key (packed.go), and any other is a tree (tree.go). Set hides the
// difference. Every range, whether given by rank, score or member, is first turned into a Span of
// ranks, so counting one takes O(log n) however much it holds.
package sortedsets

import (
	"bytes"
	"iter"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// Element is a member with its score, which is never NaN.
type Element struct {
	Member []byte
	Score  float64
}

func compare(a, b Element) int {
	switch {
	case a.Score < b.Score:
		return -1
	case a.Score > b.Score:
		return 1
	}
	return bytes.Compare(a.Member, b.Member)
}

// Span is the ranks from Start up to, but not including, End.
type Span struct{ Start, End int }

// Len is the number of ranks.
func (s Span) Len() int { return s.End - s.Start }

// Set reads a sorted set. The zero value is the empty one, which a missing key stands for. Members
// that it returns are valid until the set changes.
type Set struct {
	packed packed
	tree   *tree
}

// Read returns the set at a key.
func Read(c *keyspace.Call, key []byte) (Set, error) { return setAt(c.DB.ReadRef(key)) }

func setAt(ref keyspace.Ref) (Set, error) {
	if ref.Found() && ref.Kind() != keyspace.SortedSet {
		return Set{}, command.ErrWrongType
	}
	t, _ := ref.Object().(*tree)
	return Set{ref.Value(), t}, nil
}

func setOf(entry keyspace.Entry) Set {
	t, _ := entry.Object.(*tree)
	return Set{entry.Value, t}
}

// Len is the number of members.
func (s Set) Len() int {
	if s.tree != nil {
		return s.tree.Len()
	}
	return s.packed.len()
}

// Score looks a member up.
func (s Set) Score(member []byte) (score float64, found bool) {
	if s.tree != nil {
		return s.tree.score(member)
	}
	return s.packed.score(member)
}

// Scored yields the elements with scores from low up to, but not including, high.
func (s Set) Scored(low, high float64) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for e := range s.Ascending(Span{s.before(bound{by: byScore, score: low}, false), s.Len()}) {
			if e.Score >= high || !yield(e) {
				return
			}
		}
	}
}

// Ascending yields the elements of a span from the lowest up.
func (s Set) Ascending(span Span) iter.Seq[Element] { return s.elements(span, lowest) }

// elements yields a span's elements, starting at one of its ends.
func (s Set) elements(span Span, from end) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		if s.tree != nil {
			s.tree.walk(span, from, yield)
		} else {
			s.packed.walk(span, from, yield)
		}
	}
}

func (s Set) all() Span { return Span{0, s.Len()} }

func (s Set) at(rank int) Element {
	if s.tree != nil {
		return decodeElement(s.tree.At(rank))
	}
	return s.packed[s.packed.offset(rank):].element()
}

// search returns the first rank whose element has reached some point in the order, or Len.
func (s Set) search(reached func(Element) bool) int {
	if s.tree != nil {
		return s.tree.SearchFunc(func(key []byte) bool { return reached(decodeElement(key)) })
	}
	rank, _ := s.packed.search(reached)
	return rank
}

// rank is the number of elements before the given one.
func (s Set) rank(e Element) int {
	if s.tree != nil {
		return s.tree.rank(e)
	}
	rank, _ := s.packed.place(e)
	return rank
}

// end is one of a set's two ends.
type end bool

const (
	lowest  end = false
	highest end = true
)

// part returns at most count ranks of a span, after skipping some, all counted from this end.
func (from end) part(s Span, skip, count int64) Span {
	skipped := int(min(skip, int64(s.Len())))
	taken := int(min(count, int64(s.Len()-skipped)))
	if from == lowest {
		return Span{s.Start + skipped, s.Start + skipped + taken}
	}
	return Span{s.End - skipped - taken, s.End - skipped}
}
