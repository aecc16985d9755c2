// Package strings has the string type: values that are read and written whole, and counters.
package strings

import (
	"bytes"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// partSize is how much of a long string is stored as one chunk.
const partSize = 64 << 10

// long is a string that is too long to be packed next to its key. It is stored as its length and a
// child for each part.
type long struct {
	bytes []byte
	parts []*part
}

type part struct {
	storage.Chunk
	of     *long
	offset int
}

func newLong(contents []byte) *long {
	l := &long{bytes: contents}
	for offset := 0; offset < len(contents); offset += partSize {
		l.parts = append(l.parts, &part{of: l, offset: offset})
	}
	return l
}

func (p *part) bytes() []byte { return p.of.bytes[p.offset:min(p.offset+partSize, len(p.of.bytes))] }

func (p *part) Encode(e *storage.Encoder) { e.Bytes(p.bytes()) }

func (l *long) Encode(e *storage.Encoder) {
	e.Count(len(l.bytes))
	for _, p := range l.parts {
		e.Child(p)
	}
}

// Decode reads a stored string that was not packed.
func Decode(d *storage.Decoder) keyspace.Object {
	l := newLong(make([]byte, d.Count()))
	for _, p := range l.parts {
		copy(p.bytes(), d.LoadChild(p).Bytes())
	}
	return l
}

func (l *long) Drop(chunks *storage.Chunks) {
	for _, p := range l.parts {
		chunks.Forget(p, 0)
	}
}

// newEntry returns an entry for a value, which need stay valid only until the entry is put.
func newEntry(value []byte, deadline int64) keyspace.Entry {
	if len(value) > keyspace.MaxPacked {
		return keyspace.Entry{Kind: keyspace.String, Deadline: deadline, Object: newLong(bytes.Clone(value))}
	}
	return keyspace.Entry{Kind: keyspace.String, Deadline: deadline, Value: value}
}

// valueOf returns the string in an entry. The entry of a missing key counts as an empty string.
func valueOf(entry keyspace.Entry) ([]byte, error) {
	switch {
	case entry.Kind != keyspace.String:
		return nil, command.ErrWrongType
	case entry.Object != nil:
		return entry.Object.(*long).bytes, nil
	}
	return entry.Value, nil
}
