package keyspace

import (
	"iter"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
)

// Kind says of which Type a value is.
type Kind = uint8

// The numbers are part of the stored format.
const (
	String Kind = iota
	List
	Set
	SortedSet
	Hash
	Stream
	Bloom
	kinds
)

// Type is what commands for keys of any type need to know about one.
type Type struct {
	Kind Kind
	// Name is what TYPE answers.
	Name string
	// Decode reads what an object's Encode wrote.
	Decode func(*storage.Decoder) Object
	// Encoding names the form that Redis would give such a value, for OBJECT ENCODING.
	Encoding func(Entry, *config.Config) string
	// Memory estimates the bytes that an object takes, in constant time.
	Memory func(Object) int
	// Cold, if set, is the part of Memory that can stay on disk, and so does not count against maxmemory.
	Cold func(Object) int

	// Items yields a value's contents in their natural order, each valid until the next: a string as one
	// item. Build makes a value of at least one item; it reports false if a member is repeated where
	// that is not allowed. A type with more structure than items has Copy instead.
	Items func(Entry) iter.Seq[Item]
	Len   func(Entry) int
	Build func(*storage.Chunks, iter.Seq[Item]) (Entry, bool)
	Copy  func(*storage.Chunks, Object) Object

	// A type whose objects have timed work sets these. Alarm is the Unix time in milliseconds at which
	// an object has some, or 0, and reads nothing from disk. Ring is then called outside of any command,
	// to do a bounded amount of it and to record its outcome. It may find that there is none. See DB.Schedule.
	Alarm func(Object) int64
	Ring  func(c *Call, key []byte)
	// AlarmByPolicy replaces Alarm where the time depends on the key's policy. It is asked again when policies change.
	AlarmByPolicy func(db *DB, key []byte, o Object) int64
	// Append adds an entry to the stream at a key, for CAPTURE, and records that. Unless bounded, it ignores MAX-LEN.
	Append func(c *Call, key []byte, fields [][]byte, bounded bool) error

	Queueing
}

// Item is one part of a value: an element, a member with its score, or a field with its value and its
// deadline.
type Item struct {
	Member   []byte
	Value    []byte
	Score    float64
	Deadline int64
}

// TypeOf returns the type of the given kind.
func (c *Call) TypeOf(kind Kind) *Type { return c.DB.keyspace.types[kind] }
