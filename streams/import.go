package streams

import (
	"errors"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
)

// Builder puts together a stream that was exported, by Redis or by us: first its entries, block by
// block, then its summary, then what it knows of producers. It checks whatever a stream relies on.
type Builder struct {
	stream   *Stream
	newBlock bool
}

// unbounded are the settings under which a block ends only where the Builder is told so.
var unbounded config.Config

// NewBuilder starts an empty stream, with the server's settings for idempotent producers.
func NewBuilder(chunks *storage.Chunks, cfg *config.Config) *Builder {
	return &Builder{stream: newStream(chunks, cfg)}
}

// Stream returns the stream as far as it is built.
func (b *Builder) Stream() *Stream { return b.stream }

// StartBlock makes the next entry the first of a block.
func (b *Builder) StartBlock() { b.newBlock = true }

// Add appends an entry, which has at least one field.
func (b *Builder) Add(id ID, fields [][]byte) error {
	s := b.stream
	if !s.last.Less(id) {
		return errors.New("a stream's entries are out of order")
	}
	if !s.blocks.open.last.Less(id) { // after XSETID, an entry may follow deleted ones with greater IDs
		s.blocks.rewind(id.Prev())
	}
	b.openBlock()
	s.add(id, fields, &unbounded)
	return nil
}

// AddDeleted accounts for an entry that was deleted, but still takes up room in its block.
func (b *Builder) AddDeleted(id ID, fields [][]byte) {
	if s := b.stream; s.blocks.open.last.Less(id) {
		b.openBlock()
		s.blocks.add(s.chunks, id, fields, &unbounded)
	}
}

func (b *Builder) openBlock() {
	if s := b.stream; b.newBlock && s.blocks.len() > 0 {
		s.blocks.close(s.chunks)
	}
	b.newBlock = false
}

// SetSummary ends the entries. It ignores First, which follows from them.
func (b *Builder) SetSummary(summary Summary) error {
	s := b.stream
	switch {
	case summary.Last.Less(s.last):
		return errors.New("a stream has an entry after its last ID")
	case summary.Added < int64(s.Len()):
		return errors.New("a stream has more entries than were ever added")
	}
	s.last, s.maxDeleted, s.added = summary.Last, summary.MaxDeleted, summary.Added
	s.blocks.rewind(s.last)
	return nil
}

// SetIdempotence replaces the settings and the counters.
func (b *Builder) SetIdempotence(to Idempotence) error {
	if to.Seconds < 1 || to.Seconds > maxWindowSeconds || to.MaxSize < 1 || to.MaxSize > maxWindowSize {
		return errors.New("a stream's settings for idempotent producers are out of range")
	}
	m := &b.stream.idempotence
	m.seconds, m.maxSize, m.added, m.duplicates = to.Seconds, to.MaxSize, to.Added, to.Duplicates
	return nil
}

// Remember notes that what a producer sent under an iid became the entry with an ID.
func (b *Builder) Remember(producer, iid []byte, id ID) error {
	m := &b.stream.idempotence
	if m.window == nil {
		m.window = newWindow(b.stream.chunks)
	}
	if _, found := m.window.find(producer, iid); found {
		return errors.New("a stream repeats an idempotent ID")
	}
	m.window.put(receipt{producer, iid, id}, int(m.maxSize))
	return nil
}

// ProgressAt is how far a reader has come at an ID, for one whose count of entries read is lost.
func (s *Stream) ProgressAt(id ID) Progress {
	if s.Len() == 0 {
		return Progress{Last: id, Read: s.added}
	}
	return Progress{Last: id, Read: s.addedThrough(id)}
}
