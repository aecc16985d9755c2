package strings

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

const digestLen = 16

// test is a way to compare a string with an operand.
type test struct {
	option          string
	byDigest, equal bool
}

var tests = [...]test{
	{option: "IFEQ", equal: true},
	{option: "IFNE"},
	{option: "IFDEQ", byDigest: true, equal: true},
	{option: "IFDNE", byDigest: true},
}

// comparison is a condition on a key's present string, if it has a test.
type comparison struct {
	*test
	operand []byte
}

// take reports whether the words begin with a comparison that agrees with any earlier one.
func (m *comparison) take(words [][]byte) bool {
	for i := range tests {
		if len(words) > 1 && command.Is(words[0], tests[i].option) && (m.test == nil || m.test == &tests[i]) {
			m.test, m.operand = &tests[i], words[1]
			return true
		}
	}
	return false
}

func (m *comparison) holds(v *flat.Value) (bool, error) {
	switch {
	case !v.Found:
		return !m.equal, nil
	case !m.byDigest:
		return equals(v, m.operand) == m.equal, nil
	case len(m.operand) != digestLen:
		return false, command.Error("ERR must be exactly 16 hexadecimal characters")
	}
	sum := digestOf(v)
	return bytes.EqualFold(sum[:], m.operand) == m.equal, nil
}

func equals(v *flat.Value, other []byte) bool {
	if v.Len() != len(other) {
		return false
	}
	for offset, piece := range v.Pieces(0, v.Len()) {
		if !bytes.HasPrefix(other[offset:], piece) {
			return false
		}
	}
	return true
}

// digestOf returns a string's XXH3 hash in hexadecimal.
func digestOf(v *flat.Value) (text [digestLen]byte) {
	var sum [digestLen / 2]byte
	if first := v.Piece(0); len(first) == v.Len() {
		binary.BigEndian.PutUint64(sum[:], xxh3.Hash(first))
	} else {
		hasher := xxh3.New()
		for _, piece := range v.Pieces(0, v.Len()) {
			_, _ = hasher.Write(piece) // never fails
		}
		binary.BigEndian.PutUint64(sum[:], hasher.Sum64())
	}
	hex.Encode(text[:], sum[:])
	return text
}

func digest(c *keyspace.Call) error {
	v, err := Read(c, c.Args[1])
	switch {
	case err != nil:
		return err
	case v.Found:
		sum := digestOf(&v)
		c.Reply.Bulk(sum[:])
	default:
		c.Reply.Null()
	}
	return nil
}

func delEx(c *keyspace.Call) error {
	key, words := c.Args[1], c.Args[2:]
	if len(words) != 0 && len(words) != 2 {
		return command.ErrArity("delex")
	}
	var doomed bool
	if len(words) == 0 {
		_, doomed = c.DB.Peek(key)
	} else if v, err := Read(c, key); err != nil {
		return command.Error("ERR Key should be of string type if conditions are specified")
	} else if v.Found {
		var m comparison
		if !m.take(words) {
			return command.Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
		}
		if doomed, err = m.holds(&v); err != nil {
			return err
		}
	}
	if doomed {
		c.Remove(key)
	}
	c.Reply.Flag(doomed)
	return nil
}
