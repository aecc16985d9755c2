package sortedsets

import (
	"encoding/binary"
	"math"

	"example.org/broker/storage/table"
)

// index maps members to scores. It is never stored, so it has no chunks to give up.
type index struct {
	*table.Table
	value [scoreSize]byte // for encode, which would otherwise allocate
}

// newIndex indexes the elements of a tree.
func newIndex(t *tree) *index {
	x, b := &index{}, table.NewBuilder(t.chunks)
	for e := range (Set{tree: t}).Ascending(Span{0, t.Len()}) {
		b.Add(e.Member, &table.Entry{Value: x.encode(e.Score)})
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
	l.count = 0
	for i, member := range l.in.Expected(members, 1) {
		if !yield(Element{member, l.scores[i]}) {
			return false
		}
	}
	return true
}

func decodeScore(value []byte) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}

func (x *index) score(member []byte) (float64, bool) {
	ref := x.Find(member)
	if !ref.Found() {
		return 0, false
	}
	return decodeScore(ref.Value()), true
}

// encode returns a value that is valid until the next.
func (x *index) encode(score float64) []byte {
	return binary.LittleEndian.AppendUint64(x.value[:0], math.Float64bits(score))
}

func (x *index) put(e Element) { x.Put(e.Member, table.Entry{Value: x.encode(e.Score)}) }
