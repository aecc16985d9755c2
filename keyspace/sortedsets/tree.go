package sortedsets

import (
	"encoding/binary"
	"math"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// tree is a set that is too large to be packed. Its stored form is that of its chain, with
//
//	element: score (8) · member
//
// where the score is its IEEE 754 bits, big-endian, with all of them flipped if it is negative and only
// the sign if not. Elements thus sort as bytes.
type tree struct {
	chain.Chain
	chunks *storage.Chunks
	// index is nil until the chain is too long to search for a member. It is never stored, but built
	// again on loading, which spares checkpoints half of their work. ZSCAN's cursors are places in it,
	// so it is not replaced while any member is left.
	index *index
}

const (
	scoreSize = 8
	signBit   = 1 << 63

	// A tree gets its index beyond either limit.
	maxUnindexed      = 128
	maxUnindexedBytes = 16 << 10
)

// elementBuffer keeps all but unusually long elements off the heap.
type elementBuffer [128]byte

func (b *elementBuffer) encode(e Element) []byte {
	score := math.Float64bits(e.Score)
	score ^= uint64(int64(score)>>63) | signBit
	return append(binary.BigEndian.AppendUint64(b[:0], score), e.Member...)
}

func decodeElement(b []byte) Element {
	score := binary.BigEndian.Uint64(b)
	score ^= uint64(int64(^score)>>63) | signBit
	return Element{b[scoreSize:], math.Float64frombits(score)}
}

func newTree(chunks *storage.Chunks) *tree {
	return &tree{Chain: chain.NewResident(chunks, chain.WholeElement), chunks: chunks}
}

func decodeTree(d *storage.Decoder) keyspace.Object {
	t := &tree{Chain: chain.DecodeResident(d, chain.WholeElement), chunks: d.Chunks()}
	t.indexIfLarge()
	return t
}

func copyTree(chunks *storage.Chunks, original keyspace.Object) keyspace.Object {
	t := newTree(chunks)
	for at := original.(*tree).Seek(0); at.Valid(); at.Next() {
		t.Append(at.Element())
	}
	t.indexIfLarge()
	return t
}

func (t *tree) indexIfLarge() {
	if t.Len() > maxUnindexed || t.Bytes() > maxUnindexedBytes {
		t.index = newIndex(t)
	}
}

func (t *tree) score(member []byte) (float64, bool) {
	if t.index != nil {
		return t.index.score(member)
	}
	if element := t.Find(scoreSize, member); element != nil {
		return decodeElement(element).Score, true
	}
	return 0, false
}

func (t *tree) rank(e Element) int {
	var buffer elementBuffer
	rank, _ := t.Search(buffer.encode(e))
	return rank
}

func (t *tree) walk(span Span, from end, yield func(Element) bool) {
	at, step := t.Seek(span.Start), 1
	if from == highest {
		at, step = t.Seek(span.End-1), -1
	}
	for left := span.Len(); left > 0 && yield(decodeElement(at.Element())); left-- {
		at.Move(step)
	}
}

// insertAt adds a new member at the rank where it belongs.
func (t *tree) insertAt(rank int, e Element) {
	var buffer elementBuffer
	if rank == t.Len() {
		t.Append(buffer.encode(e))
	} else {
		t.Insert(rank, buffer.encode(e))
	}
	if t.index != nil {
		t.index.put(e)
	} else {
		t.indexIfLarge()
	}
}

// rescore gives a member another score.
func (t *tree) rescore(old Element, score float64) {
	t.Delete(t.rank(old), 1)
	e := Element{old.Member, score}
	t.insertAt(t.rank(e), e)
}

func (t *tree) remove(member []byte) bool {
	score, found := t.score(member)
	if found {
		t.Delete(t.rank(Element{member, score}), 1)
		if t.index != nil {
			t.index.Delete(member)
		}
	}
	return found
}

func (t *tree) removeSpan(span Span) {
	if span.Len() == t.Len() {
		t.index = nil
	}
	if t.index != nil {
		t.walk(span, lowest, func(e Element) bool {
			t.index.Delete(e.Member)
			return true
		})
	}
	t.Delete(span.Start, span.Len())
}
