// Package streams has the append-only logs of XADD: their entries, trimming, idempotent producers and
// plain readers. Consumer groups are built on it, in package consumergroups.
package streams

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// Stream is the value of a stream key. Unlike a list, it may be empty.
type Stream struct {
	// Groups is nil until the stream gets its first consumer group.
	Groups Groups

	chunks *storage.Chunks
	log    chain.Chain // of Entry
	blocks blocks

	first      ID    // of the first entry, or zero; kept here so that the log's head may stay on disk
	last       ID    // that the stream gave out or was set to, whether or not such an entry exists
	maxDeleted ID    // the greatest that was deleted by ID, as opposed to trimmed
	added      int64 // entries ever

	idempotence idempotence
	extras      *extras // nil for most
}

// Groups is what a stream needs from its consumer groups.
type Groups interface {
	// Delivered is the greatest ID up to which every group has read: MaxID if there are none.
	Delivered() ID
	// Pending reports whether some group waits for the entry to be acknowledged.
	Pending(ID) bool
	// Forget takes an interval of IDs off every pending list, and reports whether any was on one.
	Forget(first, last ID) bool
	// Spare returns how far retention may trim a stream that begins at first, up to wanted, and whether
	// that is short of it only so as to bound the work. It takes what is not acknowledged only if told to.
	Spare(first, wanted ID, unacked bool) (through ID, sliced bool)
	// Deleted says that an entry was deleted by its ID.
	Deleted(ID)

	storage.Node
	storage.Droppable
}

// Create puts an empty stream at a key that has none. The stream takes its settings from the server's,
// so the journal gets them too, after words: the command that creates the stream when it is replayed.
func Create(c *keyspace.Call, key []byte, words [][]byte) *Stream {
	s := newStream(c.Chunks(), c.Config())
	c.DB.Put(key, keyspace.Entry{Kind: keyspace.Stream, Object: s})
	c.Record(words...)
	s.RecordSettings(c, key)
	return s
}

func newStream(chunks *storage.Chunks, cfg *config.Config) *Stream {
	return &Stream{
		chunks: chunks, log: chain.New(chunks, KeySize),
		idempotence: idempotence{seconds: cfg.StreamIDMPDuration, maxSize: cfg.StreamIDMPMaxSize},
	}
}

// Announce has a command recorded and publishes its event. It is for changes that leave a stream's
// entries alone, which neither fail a WATCH nor wake a reader.
func Announce(c *keyspace.Call, key []byte, event string) {
	c.ChangedQuietly()
	c.DB.Notify(key, config.EventStream, event)
}

// Len is the number of entries.
func (s *Stream) Len() int { return s.log.Len() }

// LastID is the ID after which the next entry will come.
func (s *Stream) LastID() ID { return s.last }

// Added is the number of entries that the stream ever had.
func (s *Stream) Added() int64 { return s.added }

// Find returns the entry with an ID, or nil.
func (s *Stream) Find(id ID) Entry {
	_, entry := s.search(id)
	return entry
}

// Finder is Find for IDs that tend to follow each other. It is valid as long as a cursor is.
type Finder struct {
	stream *Stream
	at     chain.Cursor
}

// Finder returns a new one.
func (s *Stream) Finder() Finder { return Finder{s, s.log.Seek(0)} }

// Find returns the entry with an ID, or nil.
func (f *Finder) Find(id ID) Entry {
	if id.Less(f.stream.first) || f.stream.last.Less(id) {
		return nil
	}
	var key [KeySize]byte
	return f.at.Find(id.AppendKey(key[:0]))
}

// After returns the position of the first entry whose ID is greater than id, or Len.
func (s *Stream) After(id ID) int {
	switch {
	case id.Less(s.first):
		return 0
	case !id.Less(s.last):
		return s.Len()
	}
	position, _ := s.search(id.Next())
	return position
}

// Seek returns a cursor at a position. Its elements are of type Entry.
func (s *Stream) Seek(position int) chain.Cursor { return s.log.Seek(position) }

// search returns the position of the first entry that is not before id, and the entry if it has that ID.
func (s *Stream) search(id ID) (int, Entry) {
	switch {
	case id.Less(s.first):
		return 0, nil
	case s.last.Less(id):
		return s.Len(), nil
	}
	var key [KeySize]byte
	return s.log.Search(id.AppendKey(key[:0]))
}

func (s *Stream) at(position int) Entry { return s.log.At(position) }

// add appends an entry whose ID is greater than the last one.
func (s *Stream) add(id ID, fields [][]byte, cfg *config.Config) {
	s.log.Append(appendFields(id.AppendKey(s.chunks.Scratch(KeySize+fieldsSize(fields))), fields))
	s.blocks.add(s.chunks, id, fields, cfg)
	if s.Len() == 1 {
		s.first = id
	}
	s.last = id
	s.added++
	if t := s.Tracer(); t != nil {
		t.Added(id, fields)
	}
}

// remove takes entries out of the log, and leaves the blocks to the caller.
func (s *Stream) remove(position, count int) {
	if position == 0 && count > 0 {
		s.log.Need(count, 1)
	}
	s.log.Delete(position, count)
	switch {
	case s.Len() == 0:
		s.first = ID{}
	case position == 0 && count > 0:
		s.first = s.at(0).ID()
	}
}
