package sorting

import (
	"bytes"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/hashes"
	"example.org/broker/keyspace/strings"
)

// pattern is the argument of BY or GET: "#" for the element itself, or the name of a string with a star
// in place of the element, or such a name of a hash followed by "->" and a field.
type pattern struct {
	itself, hasStar       bool
	prefix, suffix, field []byte
	key                   []byte // a buffer
}

func parsePattern(text []byte) pattern {
	p := pattern{itself: string(text) == "#"}
	p.prefix, p.suffix, p.hasStar = bytes.Cut(text, []byte("*"))
	if suffix, field, _ := bytes.Cut(p.suffix, []byte("->")); len(field) > 0 {
		p.suffix, p.field = suffix, field
	}
	return p
}

// lookUp returns what the pattern names for an element. That is valid until the next lookup.
func (p *pattern) lookUp(c *keyspace.Call, element []byte) ([]byte, bool) {
	if p.itself {
		return element, true
	}
	if !p.hasStar {
		return nil, false
	}
	p.key = append(append(append(p.key[:0], p.prefix...), element...), p.suffix...)
	if p.field != nil {
		return hashes.Field(c, p.key, p.field)
	}
	v, err := strings.Read(c, p.key)
	return v.Bytes(), v.Found && err == nil
}
