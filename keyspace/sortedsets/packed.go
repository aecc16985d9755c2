package sortedsets

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"example.org/broker/keyspace"
)

// packed is a small set, in memory and as stored: its records in ascending order.
//
//	record: member size (1) · score size (1) · score (0 to 8) · member
//
// A score is its IEEE 754 bits, big-endian, without the zero bytes at their end. An integer below
// 8,192 thus takes at most three.
type packed []byte

const (
	recordHeader    = 2
	maxPackedMember = 0xff
)

// These methods are about the first record.

func (p packed) size() int      { return recordHeader + int(p[0]) + int(p[1]) }
func (p packed) member() []byte { return p[recordHeader+int(p[1]) : p.size() : p.size()] }

func (p packed) element() Element {
	var score uint64
	if len(p) >= recordHeader+scoreSize {
		score = binary.BigEndian.Uint64(p[recordHeader:]) &^ (math.MaxUint64 >> (8 * p[1]))
	} else {
		for i, b := range p[recordHeader : recordHeader+p[1]] {
			score |= uint64(b) << (56 - 8*i)
		}
	}
	return Element{p.member(), math.Float64frombits(score)}
}

func (p packed) len() (count int) {
	for at := 0; at < len(p); at += p[at:].size() {
		count++
	}
	return count
}

// offset is where the record of a rank starts.
func (p packed) offset(rank int) (at int) {
	for range rank {
		at += p[at:].size()
	}
	return at
}

// find returns the offset of a member's record. Members tend to share their length and their beginning,
// so it tries their last bytes first.
func (p packed) find(member []byte) (at int, found bool) {
	for size := len(member); at < len(p); {
		next := at + p[at:].size()
		if int(p[at]) == size && (size == 0 || p[next-1] == member[size-1] && bytes.Equal(p[next-size:next], member)) {
			return at, true
		}
		at = next
	}
	return at, false
}

func (p packed) score(member []byte) (float64, bool) {
	at, found := p.find(member)
	if !found {
		return 0, false
	}
	return p[at:].element().Score, true
}

func (p packed) search(reached func(Element) bool) (rank, at int) {
	for ; at < len(p) && !reached(p[at:].element()); at += p[at:].size() {
		rank++
	}
	return rank, at
}

// place returns where an element is, or would be.
func (p packed) place(e Element) (rank, at int) {
	return p.search(func(other Element) bool { return other.Score >= e.Score && compare(other, e) >= 0 })
}

func (p packed) walk(span Span, from end, yield func(Element) bool) {
	at := p.offset(span.Start)
	if from == lowest {
		for left := span.Len(); left > 0 && yield(p[at:].element()); left-- {
			at += p[at:].size()
		}
		return
	}
	offsets := make([]uint16, 0, 128)
	for range span.Len() {
		offsets, at = append(offsets, uint16(at)), at+p[at:].size()
	}
	for _, at := range slices.Backward(offsets) {
		if !yield(p[at:].element()) {
			return
		}
	}
}

// insertAt adds a record in place, or reports false if the set would then be too large to be packed.
func (p packed) insertAt(at int, e Element) (packed, bool) {
	score := math.Float64bits(e.Score)
	scoreBytes := scoreSize - bits.TrailingZeros64(score)/8
	size := recordHeader + scoreBytes + len(e.Member)
	if len(e.Member) > maxPackedMember || len(p)+size > keyspace.MaxPacked {
		return p, false
	}
	p = slices.Grow(p, size)[:len(p)+size]
	copy(p[at+size:], p[at:])
	head := [recordHeader + scoreSize]byte{byte(len(e.Member)), byte(scoreBytes)}
	binary.BigEndian.PutUint64(head[recordHeader:], score)
	at += copy(p[at:], head[:recordHeader+scoreBytes])
	copy(p[at:], e.Member)
	return p, true
}

// remove deletes a member in place, and reports whether it was there.
func (p packed) remove(member []byte) (packed, bool) {
	at, found := p.find(member)
	if found {
		p = slices.Delete(p, at, at+p[at:].size())
	}
	return p, found
}

// removeSpan deletes records in place.
func (p packed) removeSpan(span Span) packed {
	at := p.offset(span.Start)
	return slices.Delete(p, at, at+p[at:].offset(span.Len()))
}
