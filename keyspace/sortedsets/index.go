package sortedsets

import (
	"encoding/binary"
	"math"

	"example.org/broker/storage/table"
)

// index maps members to scores. It is never stored, so it has no chunks to give up.
type index struct {
	*table.Table
	value [scoreSize]byte // for entry, which would otherwise allocate
}

// newIndex indexes the elements of a tree.
func newIndex(t *tree) *index {
	x, b := &index{}, table.NewBuilder(t.chunks)
	for e := range (Set{tree: t}).Ascending(Span{0, t.Len()}) {
		b.Add(e.Member, x.entry(e.Score))
	}
	x.Table = b.Table()
	return x
}

// lookahead passes on elements that are to be looked up in an index, if there is one, and has the cache misses
// of several overlap. Their members must stay valid until flush has followed the last.
type lookahead struct {
	in      *table.Table
	members [32][]byte
	scores  [32]float64
	count   int
}

func (l *lookahead) add(e Element, yield func(Element) bool) bool {
	l.members[l.count], l.scores[l.count] = e.Member, e.Score
	l.count++
	return l.count < len(l.members) || l.flush(yield)
}

func (l *lookahead) flush(yield func(Element) bool) bool {
	members := l.members[:l.count]
	if l.count = 0; l.in != nil {
		l.in.Expect(members)
	}
	for i, member := range members {
		if !yield(Element{member, l.scores[i]}) {
			return false
		}
	}
	return true
}

func scoreIn(entry table.Entry) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(entry.Value))
}

func (x *index) score(member []byte) (float64, bool) {
	entry, found := x.Get(member)
	if !found {
		return 0, false
	}
	return scoreIn(entry), true
}

// entry is valid until the next.
func (x *index) entry(score float64) table.Entry {
	binary.LittleEndian.PutUint64(x.value[:], math.Float64bits(score))
	return table.Entry{Value: x.value[:]}
}

func (x *index) put(e Element) { x.Put(e.Member, x.entry(e.Score)) }
