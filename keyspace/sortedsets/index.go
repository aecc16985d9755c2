package sortedsets

import (
	"encoding/binary"
	"iter"
	"math"

	"example.org/broker/storage/table"
)

// index maps members to scores. It is never stored, so it has no chunks to give up.
type index struct {
	*table.Table
	value [scoreSize]byte // for put, which would otherwise allocate
}

// newIndex indexes the elements of a tree, which must have some.
func newIndex(t *tree) *index {
	x := &index{Table: table.NewSized(t.chunks, t.Len(), t.Bytes()/t.Len()-scoreSize, scoreSize)}
	for e := range x.prefetching(Set{tree: t}.Ascending(Span{0, t.Len()})) {
		x.put(e)
	}
	return x
}

// prefetching passes on elements that are to be looked up or put, and has the cache misses of several
// overlap. Their members must stay valid throughout.
func (x *index) prefetching(elements iter.Seq[Element]) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		var (
			members [32][]byte
			scores  [len(members)]float64
			count   int
		)
		flush := func() bool {
			x.Prefetch(members[:count])
			for i := range count {
				if !yield(Element{members[i], scores[i]}) {
					return false
				}
			}
			count = 0
			return true
		}
		for e := range elements {
			members[count], scores[count] = e.Member, e.Score
			if count++; count == len(members) && !flush() {
				return
			}
		}
		flush()
	}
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

func (x *index) put(e Element) {
	binary.LittleEndian.PutUint64(x.value[:], math.Float64bits(e.Score))
	x.Put(e.Member, table.Entry{Value: x.value[:]})
}
