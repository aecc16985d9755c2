package streams

import (
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
	"example.org/broker/storage/schedule"
)

// The stored form. A stream lies inside its key's page, so all that can grow is a child or a chain.
//
//	stream:  parts, log (a chain of Entry), first ID, last ID, greatest deleted ID, entries added,
//	         seconds and size of the idempotence window, iids added, duplicates,
//	         then those that parts names, in the order of its bits:
//	           1  the open block (a string, see block)
//	           2  the closed blocks (a chain of block)
//	           4  child: window
//	           8  child: groups (see package consumergroups)
//	          16  the delayed entries (a schedule)
//	          32  nothing: the stream has been a dead-letter key
//	ID:      milliseconds, sequence number
//	window:  three sets of receipts: by name, by producer, by age (see window)
//
// A later format adds a part by giving it the next bit.
const (
	hasOpenBlock = 1 << iota
	hasClosedBlocks
	hasWindow
	hasGroups
	hasDelayed
	hasDeadLetters

	knownParts = 1<<iota - 1
)

// Encode implements keyspace.Object.
func (s *Stream) Encode(e *storage.Encoder) {
	var parts uint64
	for bit, present := range [...]bool{
		s.blocks.len() > 0, s.blocks.closed != nil, s.idempotence.window != nil, s.Groups != nil, s.Delayed() > 0, s.HoldsDeadLetters(),
	} {
		if present {
			parts |= 1 << bit
		}
	}
	e.Uint(parts)
	s.log.Encode(e)
	s.first.Encode(e)
	s.last.Encode(e)
	s.maxDeleted.Encode(e)
	e.Int(s.added)
	e.Int(s.idempotence.seconds)
	e.Int(s.idempotence.maxSize)
	e.Int(s.idempotence.added)
	e.Int(s.idempotence.duplicates)
	if parts&hasOpenBlock != 0 {
		var packed [maxBlockSize]byte
		e.Bytes(s.blocks.open.pack(packed[:0]))
	}
	if parts&hasClosedBlocks != 0 {
		s.blocks.closed.EncodeApart(e)
	}
	if parts&hasWindow != 0 {
		e.Child(s.idempotence.window)
	}
	if parts&hasGroups != 0 {
		e.Child(s.Groups)
	}
	if parts&hasDelayed != 0 {
		s.extras.delayed.Encode(e)
	}
}

// Decode reads a stored stream. loadGroups reads the reference to its groups, if it has any.
func Decode(d *storage.Decoder, loadGroups func(*storage.Decoder) Groups) *Stream {
	parts := d.Uint()
	if parts&^knownParts != 0 {
		d.Malformed("a stream has a part of an unknown kind")
	}
	s := &Stream{
		chunks: d.Chunks(), log: chain.Decode(d, KeySize),
		first: DecodeID(d), last: DecodeID(d), maxDeleted: DecodeID(d), added: d.Int(),
		idempotence: idempotence{seconds: d.Int(), maxSize: d.Int(), added: d.Int(), duplicates: d.Int()},
	}
	if parts&hasOpenBlock != 0 {
		s.blocks.open = unpackBlock(d.Bytes())
	}
	if parts&hasClosedBlocks != 0 {
		closed := chain.Decode(d, KeySize)
		s.blocks.closed = &closed
	}
	if parts&hasWindow != 0 {
		w := &window{}
		d := d.LoadChild(w)
		w.byName, w.byProducer, w.byAge = chain.DecodeSet(d), chain.DecodeSet(d), chain.DecodeSet(d)
		s.idempotence.window = w
	}
	if parts&hasGroups != 0 {
		s.Groups = loadGroups(d)
	}
	if parts&hasDelayed != 0 {
		s.extended().delayed = schedule.Decode(d)
	}
	if parts&hasDeadLetters != 0 {
		s.extended().deadLetters = true
	}
	return s
}

// Drop implements keyspace.Object.
func (s *Stream) Drop(chunks *storage.Chunks) {
	s.log.Drop(chunks)
	if s.blocks.closed != nil {
		s.blocks.closed.Drop(chunks)
	}
	s.idempotence.clear(chunks)
	if s.extras != nil {
		s.extras.delayed.Drop(chunks)
	}
	if s.Groups != nil {
		chunks.Discard(s.Groups)
	}
}

// Encode implements storage.Node.
func (w *window) Encode(e *storage.Encoder) {
	w.byName.Encode(e)
	w.byProducer.Encode(e)
	w.byAge.Encode(e)
}

// Drop implements storage.Droppable.
func (w *window) Drop(chunks *storage.Chunks) {
	chunks.Forget(w, 0)
	w.byName.Drop(chunks)
	w.byProducer.Drop(chunks)
	w.byAge.Drop(chunks)
}
