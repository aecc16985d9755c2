package bitmaps

import (
	"bytes"
	"math/bits"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
	"example.org/broker/keyspace/strings"
)

// window is the part of a string that BITCOUNT or BITPOS looks at.
type window struct {
	strings.Range
	inBits bool
}

var wholeString = window{Range: strings.Range{Last: -1}}

func (w *window) parseUnit(word []byte) error {
	if w.inBits = command.Is(word, "BIT"); !w.inBits && !command.Is(word, "BYTE") {
		return command.ErrSyntax
	}
	return nil
}

// bitsOf returns the window's bits from start up to end.
func (w *window) bitsOf(v *flat.Value) (start, end int) {
	if w.inBits {
		return w.Within(8 * v.Len())
	}
	start, end = w.Within(v.Len())
	return 8 * start, 8 * end
}

func bitCount(c *keyspace.Call) (err error) {
	w := wholeString
	switch words := c.Args[2:]; len(words) {
	case 0:
	case 2, 3:
		if w.Range, err = strings.ParseRange(words[0], words[1]); err == nil && len(words) == 3 {
			err = w.parseUnit(words[2])
		}
	default:
		err = command.ErrSyntax
	}
	if err != nil {
		return err
	}
	v, err := strings.Read(c, c.Args[1])
	if err != nil {
		return err
	}
	count := 0
	if !w.Inverted() {
		start, end := w.bitsOf(&v)
		count = v.Ones(start/8, end/8) + onesBefore(&v, end) - onesBefore(&v, start)
	}
	c.Reply.Int(count)
	return nil
}

// onesBefore counts the set bits that come before an offset within its byte.
func onesBefore(v *flat.Value, offset int) int {
	return bits.OnesCount8(v.At(offset/8) >> (8 - offset%8))
}

func bitPos(c *keyspace.Call) error {
	bit, err := command.Int(c.Args[2])
	w, words := wholeString, c.Args[3:]
	switch {
	case err != nil:
	case bit != 0 && bit != 1:
		err = command.Error("ERR The bit argument must be 1 or 0.")
	case len(words) > 3:
		err = command.ErrSyntax
	case len(words) > 0:
		w.First, err = command.Int(words[0])
	}
	if err == nil && len(words) == 3 {
		err = w.parseUnit(words[2])
	}
	bounded := len(words) >= 2
	if err == nil && bounded {
		w.Last, err = command.Int(words[1])
	}
	if err != nil {
		return err
	}
	v, err := strings.Read(c, c.Args[1])
	if err != nil {
		return err
	}

	start, end := w.bitsOf(&v)
	found := find(&v, int(bit), start, end)
	// Unless the search was given an end, the zeros after the string count.
	if zerosFollow := !v.Found || !bounded && start < end; found < end || bit == 0 && zerosFollow {
		c.Reply.Int(found)
	} else {
		c.Reply.Int(-1)
	}
	return nil
}

// runs has, for each bit, bytes in which it does not occur.
var runs = [2][]byte{bytes.Repeat([]byte{0xff}, 512), make([]byte, 512)}

// find returns the first offset from start up to end that has the bit, or else end.
func find(v *flat.Value, bit, start, end int) int {
	run := runs[bit]
	for at, piece := range v.Pieces(start/8, (end+7)/8) {
		for len(piece) > 0 {
			hits := piece[0] ^ run[0]
			if at == start/8 {
				hits &= 0xff >> (start % 8)
			}
			if hits != 0 {
				return min(8*at+bits.LeadingZeros8(hits), end)
			}
			skip := 1 + matching(piece[1:], run)
			piece, at = piece[skip:], at+skip
		}
	}
	return end
}

// matching returns how many bytes at the start of b are known to be those of a run. It may miss up to 7.
func matching(b, run []byte) int {
	all := len(b)
	for bytes.HasPrefix(b, run) {
		b = b[len(run):]
	}
	for len(b) >= 8 && word(b) == word(run) {
		b = b[8:]
	}
	return all - len(b)
}
