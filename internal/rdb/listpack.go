package rdb

import (
	"bytes"
	"encoding/binary"
	"math"

	"example.org/broker/internal/resp"
)

// listpack is how Redis packs small values and the nodes of lists and streams. Numbers of whole bytes
// are little-endian.
//
//	size (4), count (2), elements, 0xFF
//	element: 0nnnnnnn | 110nnnnn n (signed) | 0xF1, 0xF2, 0xF3 or 0xF4, an integer of 2, 3, 4 or 8 bytes
//	         | 10llllll | 1110llll l | 0xF0, 4 bytes, each followed by a string of that length
//	         and then a trailer with the size of all that, for walking backwards
type listpack struct{ packed }

const listpackHeader = 6

var listpackIntegers = [...]int{2, 3, 4, 8}

func (d *Decoder) listpack() packing { return d.openListpack() }

func (d *Decoder) openListpack() *listpack {
	whole := d.string(&d.value)
	l := &listpack{packed{d: d, rest: whole}}
	l.checkSize(whole)
	l.readCount()
	return l
}

func (l *listpack) next() (e element) {
	start := len(l.rest)
	// Most elements of a stream's node are flags, counts and parts of IDs, which take one byte and a trailer.
	if start >= 2 && l.rest[0] < 0x80 && l.rest[1] == 1 {
		e, l.rest = integer(int64(l.rest[0])), l.rest[2:]
		l.count++
		return e
	}
	switch first := l.unsigned(1); {
	case first < 0x80:
		e = integer(int64(first))
	case first < 0xC0:
		e.text = l.take(first & 0x3F)
	case first < 0xE0:
		e = integer(int64(first<<8|l.unsigned(1)) << 51 >> 51)
	case first < 0xF0:
		e.text = l.take(first&0x0F<<8 | l.unsigned(1))
	case first == 0xF0:
		e.text = l.take(l.unsigned(4))
	case l.d.require(first <= 0xF4, "a listpack has an element of an unknown kind"):
		e = integer(l.signed(listpackIntegers[first-0xF1]))
	}
	l.checkTrailer(start - len(l.rest))
	l.count++
	return e
}

func (l *listpack) checkTrailer(size int) {
	var room [5]byte
	trailer := appendTrailer(room[:0], size)
	// Older versions of Redis put an empty group before the greatest size that fits two or more.
	if size == 1<<(7*len(trailer))-1 && len(trailer) > 1 && len(l.rest) > 0 && l.rest[0] == 0 {
		l.take(1)
		trailer[0] |= 0x80
	}
	l.d.require(bytes.Equal(l.take(len(trailer)), trailer), "a listpack's elements do not link up")
}

// appendTrailer appends a size in groups of 7 bits, the highest first. All but that one have their
// top bit set.
func appendTrailer(dst []byte, size int) []byte {
	shift := 0
	for size>>shift >= 1<<7 {
		shift += 7
	}
	dst = append(dst, byte(size>>shift))
	for shift -= 7; shift >= 0; shift -= 7 {
		dst = append(dst, byte(size>>shift)|0x80)
	}
	return dst
}

// listpackWriter makes one listpack after another.
type listpackWriter struct {
	bytes []byte
	count int
}

func (w *listpackWriter) start() {
	w.bytes, w.count = append(w.bytes[:0], make([]byte, listpackHeader)...), 0
}

func (w *listpackWriter) integer(n int64) {
	start := len(w.bytes)
	switch {
	case 0 <= n && n < 1<<7:
		w.bytes = append(w.bytes, byte(n), 1) // with its trailer
		w.count++
		return
	case -1<<12 <= n && n < 1<<12:
		w.bytes = append(w.bytes, 0xC0|byte(n>>8)&0x1F, byte(n))
	default:
		kind := 0
		for !fits(n, listpackIntegers[kind]) {
			kind++
		}
		w.bytes = appendLittleEndian(append(w.bytes, 0xF1+byte(kind)), n, listpackIntegers[kind])
	}
	w.endElement(start)
}

func (w *listpackWriter) string(s []byte) {
	if n, isNumber := resp.ParseInt(s); isNumber {
		w.integer(n)
		return
	}
	start := len(w.bytes)
	switch {
	case len(s) < 1<<6:
		w.bytes = append(w.bytes, 0x80|byte(len(s)))
	case len(s) < 1<<12:
		w.bytes = append(w.bytes, 0xE0|byte(len(s)>>8), byte(len(s)))
	default:
		w.bytes = binary.LittleEndian.AppendUint32(append(w.bytes, 0xF0), uint32(len(s)))
	}
	w.bytes = append(w.bytes, s...)
	w.endElement(start)
}

func (w *listpackWriter) endElement(start int) {
	w.bytes = appendTrailer(w.bytes, len(w.bytes)-start)
	w.count++
}

// finish returns the listpack, which is valid until the next start.
func (w *listpackWriter) finish() []byte {
	w.bytes = append(w.bytes, end)
	binary.LittleEndian.PutUint32(w.bytes, uint32(len(w.bytes)))
	binary.LittleEndian.PutUint16(w.bytes[4:], uint16(min(w.count, math.MaxUint16)))
	return w.bytes
}
