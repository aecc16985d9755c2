package sortedsets

import (
	"bytes"
	"encoding/binary"
	"math"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
	"example.org/broker/storage/table"
)

// tree is a set that is too large to be packed. Its stored form is that of its chain, with
//
//	element: score (8) · member
//
// where the score is its IEEE 754 bits, big-endian, with all of them flipped if it is negative and only
// the sign if not. Elements thus sort as bytes.
type tree struct {
	chain.Set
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

func orderedBits(score float64) uint64 {
	bits := math.Float64bits(score)
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

func (b *elementBuffer) encode(e Element) []byte {
	return append(binary.BigEndian.AppendUint64(b[:0], orderedBits(e.Score)), e.Member...)
}

func decodeElement(b []byte) Element {
	score := binary.BigEndian.Uint64(b)
	score ^= uint64(int64(^score)>>63) | signBit
	return Element{b[scoreSize:], math.Float64frombits(score)}
}

func newTree(chunks *storage.Chunks) *tree {
	return &tree{Set: chain.Set{Chain: chain.NewResident(chunks, chain.WholeElement)}, chunks: chunks}
}

func decodeTree(d *storage.Decoder) keyspace.Object {
	t := &tree{Set: chain.Set{Chain: chain.DecodeResident(d, chain.WholeElement)}, chunks: d.Chunks()}
	t.indexIfLarge()
	return t
}

func copyTree(chunks *storage.Chunks, o keyspace.Object) keyspace.Object {
	original := o.(*tree)
	t := &tree{Set: original.Clone(), chunks: chunks}
	if original.index != nil {
		t.index = &index{Table: original.index.Clone(nil)}
	}
	return t
}

// Index implements keyspace.Indexed. The tree may be nil.
func (t *tree) Index() *table.Table {
	if t == nil || t.index == nil {
		return nil
	}
	return t.index.Table
}

func (t *tree) large() bool { return t.Len() > maxUnindexed || t.Bytes() > maxUnindexedBytes }

func (t *tree) indexIfLarge() {
	if t.large() {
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
	return t.Rank(buffer.encode(e))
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

// below counts the elements with less than a score, and with orEqual those that have it too.
func (t *tree) below(score float64, orEqual bool) int {
	ordered := orderedBits(storable(score))
	if orEqual {
		ordered++
	}
	var key [scoreSize]byte
	return t.Rank(binary.BigEndian.AppendUint64(key[:0], ordered))
}

// insert adds a member that the chain does not have.
func (t *tree) insert(e Element) {
	var buffer elementBuffer
	t.Add(buffer.encode(e))
	if t.index != nil {
		t.index.put(e)
	} else {
		t.indexIfLarge()
	}
}

// place puts an element into the chain alone. That is quick at both ends: a payload has its elements in
// ascending order, or if Redis made it in descending order.
func (t *tree) place(e Element) {
	var buffer elementBuffer
	if element := buffer.encode(e); t.Len() > 0 && bytes.Compare(element, t.At(0)) < 0 {
		t.Insert(0, element)
	} else {
		t.Add(element)
	}
}

// rescore gives a member another score.
func (t *tree) rescore(old Element, score float64) {
	t.Delete(t.rank(old), 1)
	t.insert(Element{old.Member, score})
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
		ahead := lookahead{in: t.index.Table}
		forget := func(e Element) bool {
			t.index.Delete(e.Member)
			return true
		}
		t.walk(span, lowest, func(e Element) bool { return ahead.add(e, forget) })
		ahead.flush(forget)
	}
	t.Delete(span.Start, span.Len())
}
