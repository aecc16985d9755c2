package dictionary

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

// packed is a dictionary as bytes, in memory and on disk alike. No bytes at all is an empty one.
//
//	packed: sorted<<7 | n (1 byte) · n × record
//	record: name size<<1 | has value (varint) · name · [value size (varint) · value]
//
// An empty value is left out.
type packed []byte

const (
	headerSize     = 1
	sortedFlag     = 1 << 7
	maxPackedItems = sortedFlag - 1
)

func emptyPacked(room []byte, sorted bool) packed {
	if sorted {
		return append(room, sortedFlag)
	}
	return append(room, 0)
}

func (p packed) len() int {
	if len(p) == 0 {
		return 0
	}
	return int(p[0] &^ sortedFlag)
}

func (p packed) sorted() bool { return len(p) > 0 && p[0]&sortedFlag != 0 }

// number reads a varint, which in so small a value has one byte or two.
func (p packed) number(at int) (n, next int) {
	if p[at] < 0x80 {
		return int(p[at]), at + 1
	}
	return int(p[at]&0x7f) | int(p[at+1])<<7, at + 2
}

func numberSize(n int) int { return 1 + min(n>>7, 1) }

func recordSize(name, value []byte) int {
	size := numberSize(len(name)<<1) + len(name)
	if len(value) > 0 {
		size += numberSize(len(value)) + len(value)
	}
	return size
}

// record reads the record at start.
func (p packed) record(start int) (name, value []byte, end int) {
	head, at := p.number(start)
	end = at + head>>1
	name = p[at:end]
	if head&1 == 0 {
		return name, nil, end
	}
	size, at := p.number(end)
	return name, p[at : at+size], at + size
}

// find returns the bounds of a name's record, which are equal if there is none, and its value.
func (p packed) find(wanted []byte) (start, end int, value []byte) {
	for start = headerSize; start < len(p); start = end {
		var name []byte
		name, value, end = p.record(start)
		// Names tend to differ in their last byte, and looking there first saves most of the calls.
		if last := len(name) - 1; len(name) == len(wanted) && (last < 0 || name[last] == wanted[last]) && bytes.Equal(name, wanted) {
			return start, end, value
		}
	}
	return 0, 0, nil
}

func (p packed) all(yield func(keyspace.Item) bool) {
	for at := headerSize; at < len(p); {
		var item keyspace.Item
		if item.Member, item.Value, at = p.record(at); !yield(item) {
			return
		}
	}
}

// put sets a name's value, unless the result would be too large. Before a change in size it has own return
// the bytes where they may change, with room for that size.
func (p packed) put(name, value []byte, own func(size int) packed) (_ packed, added, fits bool) {
	start, end, old := p.find(name)
	size := max(len(p), headerSize) - (end - start) + recordSize(name, value)
	switch added = start == end; {
	case !added && len(old) == len(value):
		copy(old, value)
	case size > keyspace.MaxPacked, added && p.len() == maxPackedItems:
		return p, false, false
	case added:
		p = own(size).add(name, value)
	default:
		p = own(size).write(start, end, name, value)
	}
	return p, added, true
}

// at returns the item with an index.
func (p packed) at(i int) (item keyspace.Item) {
	for at := headerSize; i >= 0; i-- {
		item.Member, item.Value, at = p.record(at)
	}
	return item
}

// add inserts a record for a new name. Like write, it needs the capacity for it.
func (p packed) add(name, value []byte) packed {
	if p.sorted() && !isInteger(name) {
		p[0] &^= sortedFlag
	}
	at := len(p)
	if p.sorted() {
		for at = headerSize; at < len(p); {
			other, _, end := p.record(at)
			if compareIntegers(name, other) < 0 {
				break
			}
			at = end
		}
	}
	p[0]++
	return p.write(at, at, name, value)
}

// write puts a record in place of the bytes from start to end.
func (p packed) write(start, end int, name, value []byte) packed {
	size := recordSize(name, value)
	resized := p[:len(p)+size-(end-start)]
	copy(resized[start+size:], p[end:])
	at := start + binary.PutUvarint(resized[start:], uint64(len(name)<<1|min(len(value), 1)))
	at += copy(resized[at:], name)
	if len(value) > 0 {
		at += binary.PutUvarint(resized[at:], uint64(len(value)))
		copy(resized[at:], value)
	}
	return resized
}

// cut removes the record from start to end.
func (p packed) cut(start, end int) packed {
	p[0]--
	return slices.Delete(p, start, end)
}

func isInteger(name []byte) bool {
	_, ok := resp.ParseInt(name)
	return ok
}

// compareIntegers orders integers by their text, of which each has only one.
func compareIntegers(a, b []byte) int {
	switch negative := a[0] == '-'; {
	case negative != (b[0] == '-'):
		return cmp.Compare(a[0], b[0]) // the sign comes before every digit
	case negative:
		a, b = b, a
	}
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return bytes.Compare(a, b)
}
