package rdb

import (
	"encoding/binary"
	"math"
	"strconv"
)

// Redis packs small values, and the nodes of large ones, into a string. This file has what these
// packings share, and the three that it no longer writes or that hold only integers. See also listpack.

// end is the last byte of a listpack, a ziplist or a zipmap.
const end = 0xFF

// elementCost is about the least memory that an element takes besides its bytes.
const elementCost = 8

// element is a string or an integer.
type element struct {
	text     []byte
	number   int64
	isNumber bool
}

func integer(n int64) element { return element{number: n, isNumber: true} }

// packing reads the elements of a packed string.
type packing interface {
	// more reports whether an element follows. At the end, it checks that the whole was consistent.
	more() bool
	next() element
}

// text returns an element as a string, which is valid until d.digits is emptied.
func (d *Decoder) text(e element) []byte {
	if e.isNumber {
		start := len(d.digits)
		d.digits = strconv.AppendInt(d.digits, e.number, 10)
		e.text = d.digits[start:]
	}
	d.spend(len(e.text) + elementCost)
	return e.text
}

func (d *Decoder) number(e element) int64 {
	d.require(e.isNumber, "a packed value has a string in place of a number")
	return e.number
}

// packed is the unread part of a packed string.
type packed struct {
	d    *Decoder
	rest []byte
	// count is how many elements have been read, and claimed how many the header gave, or -1.
	count, claimed int
}

// take reads so many bytes, or none if there are fewer.
func (p *packed) take(size int) []byte {
	if !p.d.require(size <= len(p.rest), "a packed value ends too early") {
		return nil
	}
	taken := p.rest[:size]
	p.rest = p.rest[size:]
	return taken
}

func (p *packed) signed(size int) int64 { return littleEndian(p.take(size)) }

// unsigned reads a little-endian integer of up to 4 bytes.
func (p *packed) unsigned(size int) int { return int(p.signed(size) & (1<<(8*size) - 1)) }

func (p *packed) checkSize(whole []byte) {
	p.d.require(p.unsigned(4) == len(whole), "a packed value has the wrong size")
}

// readCount reads the count of a listpack or a ziplist, where the greatest stands for any.
func (p *packed) readCount() {
	if p.claimed = p.unsigned(2); p.claimed == math.MaxUint16 {
		p.claimed = -1
	}
}

func (p *packed) more() bool {
	if len(p.rest) > 0 && p.rest[0] != end {
		return p.d.ok()
	}
	p.d.require(len(p.rest) == 1 && (p.claimed < 0 || p.claimed == p.count), "a packed value has the wrong length")
	return false
}

// ziplist is what Redis used until 7.0. Only the lengths of strings are big-endian.
//
//	size (4), offset of the last entry (4), count (2), entries, 0xFF
//	entry: size of the previous one (1, or 0xFE and 4), then
//	       00llllll | 01llllll l | 0x80, 4 bytes, each followed by a string of that length
//	       | 0xFE, 0xC0, 0xF0, 0xD0 or 0xE0, an integer of 1, 2, 3, 4 or 8 bytes | 0xF1 to 0xFD, for 0 to 12
type ziplist struct {
	packed
	previous int // the size of the entry that was read last
	tail     int // how many bytes the header gave to the last entry
}

var ziplistIntegers = [256]uint8{0xFE: 1, 0xC0: 2, 0xF0: 3, 0xD0: 4, 0xE0: 8}

func (d *Decoder) ziplist() packing {
	whole := d.string(&d.value)
	z := &ziplist{packed: packed{d: d, rest: whole}}
	z.checkSize(whole)
	z.tail = len(whole) - 1 - z.unsigned(4)
	z.readCount()
	return z
}

func (z *ziplist) more() bool {
	if z.packed.more() {
		return true
	}
	z.d.require(z.previous == z.tail, "a ziplist misplaces its last entry")
	return false
}

func (z *ziplist) next() (e element) {
	start := len(z.rest)
	previous := z.unsigned(1)
	if previous == 0xFE {
		previous = z.unsigned(4)
	}
	z.d.require(previous == z.previous, "a ziplist's entries do not link up")
	switch first := z.unsigned(1); {
	case first < 0x40:
		e.text = z.take(first)
	case first < 0x80:
		e.text = z.take(first&0x3F<<8 | z.unsigned(1))
	case first < 0xC0:
		if length := z.take(4); length != nil {
			e.text = z.take(int(binary.BigEndian.Uint32(length)))
		}
	case 0xF1 <= first && first <= 0xFD:
		e = integer(int64(first - 0xF1))
	default:
		z.d.require(ziplistIntegers[first] > 0, "a ziplist has an entry of an unknown kind")
		e = integer(z.signed(int(ziplistIntegers[first])))
	}
	z.previous = start - len(z.rest)
	z.count++
	return e
}

// zipmap is what Redis used for hashes until 2.6.
//
//	number of pairs (1; from 254 on it means any), pairs, 0xFF
//	pair:   length, field, length, number of spare bytes (1), value, spare bytes
//	length: 1 byte, or 0xFE and 4
type zipmap struct{ packed }

func (d *Decoder) zipmap() packing {
	z := &zipmap{packed{d: d, rest: d.string(&d.value), claimed: -1}}
	if pairs := z.unsigned(1); pairs < 0xFE {
		z.claimed = 2 * pairs
	}
	return z
}

func (z *zipmap) next() element {
	length, spare := z.unsigned(1), 0
	z.d.require(length != end, "a zipmap has a field without a value")
	if length == 0xFE {
		length = z.unsigned(4)
	}
	if z.count++; z.count%2 == 0 {
		spare = z.unsigned(1)
	}
	text := z.take(length)
	z.take(spare)
	return element{text: text}
}

// intset is a set of integers.
//
//	size of each (4), count (4), the integers in ascending order
type intset struct {
	packed
	width    int
	previous int64
}

func (d *Decoder) intset() packing {
	s := &intset{packed: packed{d: d, rest: d.string(&d.value)}}
	s.width = s.unsigned(4)
	count := s.unsigned(4)
	d.require((s.width == 2 || s.width == 4 || s.width == 8) && count*s.width == len(s.rest), "an intset has the wrong size")
	return s
}

func (s *intset) more() bool { return len(s.rest) > 0 && s.d.ok() }

func (s *intset) next() element {
	n := s.signed(s.width)
	s.d.require(s.count == 0 || n > s.previous, "an intset is out of order")
	s.previous = n
	s.count++
	return integer(n)
}
