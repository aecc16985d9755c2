package bitmaps

import (
	"encoding/binary"
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

// field is an integer inside a string, with its highest bit first. It fits an int64.
type field struct {
	offset, width int // in bits
	signed        bool
}

func parseField(c *keyspace.Call, encoding, offset []byte) (f field, err error) {
	var width int64
	if len(encoding) > 0 && (encoding[0] == 'i' || encoding[0] == 'u') {
		f.signed = encoding[0] == 'i'
		if n, ok := resp.ParseInt(encoding[1:]); ok {
			width = n
		}
	}
	if width < 1 || width > 64 || width == 64 && !f.signed {
		return f, command.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	f.width = int(width)
	if len(offset) > 0 && offset[0] == '#' {
		f.offset, err = parseOffset(c, offset[1:], f.width)
	} else {
		f.offset, err = parseOffset(c, offset, 1)
	}
	return f, err
}

// end is the length of a string that just holds the field.
func (f field) end() int { return (f.offset + f.width + 7) / 8 }

// wrap keeps as many low bits of n as the field has.
func (f field) wrap(n int64) int64 {
	spare := 64 - f.width
	if f.signed {
		return n << spare >> spare
	}
	return int64(uint64(n) << spare >> spare)
}

func (f field) limits() (least, most int64) {
	if f.signed {
		return math.MinInt64 >> (64 - f.width), math.MaxInt64 >> (64 - f.width)
	}
	return 0, math.MaxInt64 >> (63 - f.width)
}

// surroundings is enough bytes for any field, from the one where it begins.
type surroundings [9]byte

func (f field) get(v *flat.Value) int64 {
	var s surroundings
	v.ReadAt(s[:], f.offset/8)
	skip := f.offset % 8
	fromTop := binary.BigEndian.Uint64(s[:])<<skip | uint64(s[8])>>(8-skip)
	return f.wrap(int64(fromTop >> (64 - f.width)))
}

// flip inverts the bits of the field that are set in the low bits of mask.
func (f field) flip(e *flat.Editor, mask int64) {
	var s surroundings
	e.ReadAt(s[:], f.offset/8)
	skip, fromTop := f.offset%8, uint64(mask)<<(64-f.width)
	binary.BigEndian.PutUint64(s[:], binary.BigEndian.Uint64(s[:])^fromTop>>skip)
	s[8] ^= byte(fromTop << (8 - skip))
	e.WriteAt(s[:f.end()-f.offset/8], f.offset/8)
}
