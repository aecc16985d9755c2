package rdb

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// LZF data is a series of runs:
//
//	000lllll bytes...           l + 1 bytes as they are
//	lllddddd dddddddd           l + 2 bytes, repeated from d + 1 bytes back; l is 1 to 6
//	111ddddd llllllll dddddddd  l + 9 bytes, likewise
const (
	maxLiteral  = 1 << 5
	maxDistance = 1 << 13
	maxMatch    = math.MaxUint8 + 9
)

// nextRun decodes the start of LZF data. The distance of a literal run is 0. If the run is cut short,
// its length is 0.
func nextRun(data []byte) (length, distance int, rest []byte) {
	first := int(data[0])
	switch length = first >> 5; {
	case length == 0 && len(data) > first+1:
		return first + 1, 0, data[first+2:]
	case 0 < length && length < 7 && len(data) > 1:
		return length + 2, first&0x1F<<8 + int(data[1]) + 1, data[2:]
	case length == 7 && len(data) > 2:
		return int(data[1]) + 9, first&0x1F<<8 + int(data[2]) + 1, data[3:]
	}
	return 0, 0, nil
}

// expandedSize returns the size of what LZF data stands for, or -1 if it is malformed.
func expandedSize(data []byte) (size int) {
	for len(data) > 0 {
		length, distance, rest := nextRun(data)
		if length == 0 || distance > size {
			return -1
		}
		size, data = size+length, rest
	}
	return size
}

// appendExpanded appends what well-formed LZF data stands for.
func appendExpanded(dst, data []byte) []byte {
	for len(data) > 0 {
		length, distance, rest := nextRun(data)
		if distance == 0 {
			dst = append(dst, data[1:1+length]...)
		} else {
			// A run may overlap what it produces, so it can take several copies.
			for from, end := len(dst)-distance, len(dst)+length; len(dst) < end; {
				dst = append(dst, dst[from:min(len(dst), from+end-len(dst))]...)
			}
		}
		data = rest
	}
	return dst
}

// compressor produces LZF data.
type compressor struct {
	// seen says where four bytes with each hash last occurred. It counts on from one string to the next,
	// so that it need not be cleared for each, and yet no string's form depends on those before it.
	seen *[1 << hashBits]uint64
	base uint64
	data []byte
}

const (
	hashBits = 12

	// In bytes: the shortest string that is tried, and what compressing it must save.
	shortest, leastSaving = 21, 4
)

// compress returns LZF data that is valid until the next call, or nil if it would save next to nothing.
func (c *compressor) compress(s []byte) []byte {
	if len(s) < shortest {
		return nil
	}
	if c.seen == nil {
		c.seen = new([1 << hashBits]uint64)
	}
	base := c.base + 1
	c.base += uint64(len(s))

	data, done := c.data[:0], 0
	for i := 0; i+4 <= len(s); {
		word := binary.LittleEndian.Uint32(s[i:])
		slot := &c.seen[word*0x9E3779B1>>(32-hashBits)]
		from := int(*slot - base)
		*slot = base + uint64(i)
		// The bytes are compared first, since the other two conditions hold too erratically to be predicted.
		if binary.LittleEndian.Uint32(s[max(from, 0):]) != word || from < 0 || i-from > maxDistance {
			i += 1 + min((i-done)>>3, 32) // hurry through what does not compress
			continue
		}
		length := commonPrefix(s[from:], s[i:min(i+maxMatch, len(s))])
		data = appendMatch(appendLiterals(data, s[done:i]), length, i-from)
		i += length
		done = i
	}
	if c.data = data; len(data)+(len(s)-done)/maxLiteral+1+leastSaving > done {
		return nil
	}
	c.data = appendLiterals(data, s[done:])
	return c.data
}

// commonPrefix is the number of bytes at the start of b that a, which is no shorter, has too.
func commonPrefix(a, b []byte) (n int) {
	for ; n+8 <= len(b); n += 8 {
		if differing := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
		if n == 16 && bytes.HasPrefix(a, b) { // so long a match tends to be whole, as in a bitmap
			return len(b)
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func literalsSize(n int) int { return n + (n+maxLiteral-1)/maxLiteral }

func appendLiterals(data, s []byte) []byte {
	for len(s) > 0 {
		length := min(len(s), maxLiteral)
		data, s = append(append(data, byte(length-1)), s[:length]...), s[length:]
	}
	return data
}

func appendMatch(data []byte, length, distance int) []byte {
	high, low := byte((distance-1)>>8), byte(distance-1)
	if length < 9 {
		return append(data, byte(length-2)<<5|high, low)
	}
	return append(data, 7<<5|high, byte(length-9), low)
}
