package rdb

import (
	"example.org/broker/consumergroups"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// A stream has had five versions. Numbers in brackets say which one added a part.
//
//	stream:   n × (key of the node's first ID as a string, node), number of entries, last ID,
//	          [2] first ID, greatest deleted ID, entries added, [1] n × group, [4] idempotence
//	ID:       two lengths; its key is 16 bytes, big-endian
//	node:     a listpack: number of entries, number of deleted ones, n, n field names, 0, then entries
//	entry:    flags, ms and seq less those of the first ID, then a value for each of the node's names
//	          or else n and n × (name, value), then the number of elements in all that
//	group:    name, last delivered ID, [2] entries read, [1] n × (key, time, number of deliveries),
//	          n × consumer, [5] n × key of a released entry
//	consumer: name, seen time, [3] active time, [1] n × key of a pending entry
//	idempotence: seconds, size, n × (producer, n × (iid, ID)), iids added, duplicates
const (
	entryDeleted   = 1
	entrySameNames = 2
)

// These are about the memory that a group and a consumer take besides their names.
const (
	groupCost    = 1024
	consumerCost = 128
)

// streamDecoder reads one stream. Its form says which parts there are: later versions have greater ones.
type streamDecoder struct {
	*Decoder
	form   Form
	stream *streams.Builder
	groups *consumergroups.Builder

	names, fields [][]byte
	sharedNames   int // the bytes that the last node saved by not repeating its names
}

func (d *Decoder) stream(form Form) keyspace.Entry {
	chunks := d.keyspace.Chunks()
	s := streamDecoder{
		Decoder: d, form: form,
		stream: streams.NewBuilder(chunks, d.keyspace.Config()), groups: consumergroups.NewBuilder(chunks),
	}
	for range d.times() {
		if s.node(); d.stepDue(len(d.value)+s.sharedNames) && d.ok() {
			d.file.grown(keyspace.Entry{Kind: keyspace.Stream, Object: s.stream.Stream()})
		}
	}
	s.summary()
	for range d.times() {
		s.group()
	}
	d.check(s.groups.Finish(s.stream.Stream()))
	if form >= formStream4 {
		s.idempotence()
	}
	if d.file != nil && d.ok() { // RESTORE does this itself, since it has to record it
		s.stream.Stream().RecognizeLetters()
	}
	return keyspace.Entry{Kind: keyspace.Stream, Object: s.stream.Stream()}
}

func (s *streamDecoder) id() streams.ID { return streams.ID{Ms: s.length(), Seq: s.length()} }

func (s *streamDecoder) rawID() streams.ID { return streams.KeyID(s.fixed(streams.KeySize)) }

func (s *streamDecoder) node() {
	key := s.string(&s.member)
	if !s.require(len(key) == streams.KeySize, "a stream's node has a malformed ID") {
		return
	}
	first, node := streams.KeyID(key), s.openListpack()
	live, deleted := s.number(node.next()), s.number(node.next())
	s.digits, s.sharedNames = s.digits[:0], 0
	s.names = s.appendWords(s.names[:0], node, 1)
	s.require(s.number(node.next()) == 0, "a stream's node has a malformed header")

	s.stream.StartBlock()
	for afterNames := len(s.digits); node.more(); s.digits = s.digits[:afterNames] {
		switch id, flags := s.entry(node, first); {
		case !s.ok():
		case flags&entryDeleted != 0:
			s.stream.AddDeleted(id, s.fields)
			deleted--
		case s.require(!id.Less(first), "a stream has an entry before the start of its node"):
			s.check(s.stream.Add(id, s.fields))
			live--
		}
	}
	s.require(live == 0 && deleted == 0, "a stream's node miscounts its entries")
}

// entry reads an entry, and leaves its names and values in s.fields.
func (s *streamDecoder) entry(node *listpack, first streams.ID) (id streams.ID, flags int64) {
	start := node.count
	flags = s.number(node.next())
	id = streams.ID{Ms: first.Ms + uint64(s.number(node.next())), Seq: first.Seq + uint64(s.number(node.next()))}
	if s.fields = s.fields[:0]; flags&entrySameNames == 0 {
		s.fields = s.appendWords(s.fields, node, 2)
	} else {
		for _, name := range s.names {
			s.spend(len(name))
			s.sharedNames += len(name)
			s.fields = append(s.fields, name, s.text(node.next()))
		}
	}
	elements := int64(node.count - start)
	s.require(s.number(node.next()) == elements, "a stream's entries do not link up")
	return id, flags
}

// appendWords reads a number of fields, and so many words for each.
func (s *streamDecoder) appendWords(words [][]byte, node *listpack, each int64) [][]byte {
	fields := s.number(node.next())
	s.require(0 < fields && fields < maxString, "a stream has an entry without fields")
	for left := fields * each; left > 0 && s.ok(); left-- {
		words = append(words, s.text(node.next()))
	}
	return words
}

func (s *streamDecoder) summary() {
	length := s.counter()
	s.require(length == int64(s.stream.Stream().Len()), "a stream miscounts its entries")
	summary := streams.Summary{Last: s.id(), Added: length}
	if s.form >= formStream2 {
		summary.First, summary.MaxDeleted, summary.Added = s.id(), s.id(), int64(s.length())
	}
	s.check(s.stream.SetSummary(summary))
}

func (s *streamDecoder) group() {
	name, progress := s.string(&s.member), streams.Progress{Last: s.id()}
	if s.form >= formStream2 {
		progress.Read = int64(s.length())
	} else {
		progress = s.stream.Stream().ProgressAt(progress.Last)
	}
	s.spend(groupCost)
	s.check(s.groups.AddGroup(name, progress))
	for range s.times() {
		s.check(s.groups.AddDelivery(consumergroups.Delivery{ID: s.rawID(), Time: s.time(), Count: s.counter()}))
	}
	for range s.times() {
		s.consumer()
	}
	if s.form >= formStream5 {
		for range s.times() {
			s.check(s.groups.Release(s.rawID()))
		}
	}
}

func (s *streamDecoder) consumer() {
	co := consumergroups.Consumer{Name: string(s.string(&s.member)), Seen: s.time()}
	if co.Active = co.Seen; s.form >= formStream3 {
		co.Active = s.time()
	}
	s.spend(consumerCost)
	s.check(s.groups.AddConsumer(co))
	for range s.times() {
		s.check(s.groups.Assign(s.rawID()))
	}
}

func (s *streamDecoder) idempotence() {
	const copies = 3 // in which a stream keeps each receipt
	state := streams.Idempotence{Seconds: s.counter(), MaxSize: s.counter()}
	s.check(s.stream.SetIdempotence(state))
	for range s.times() {
		producer := s.string(&s.member)
		for range s.times() {
			if iid, id := s.string(&s.value), s.id(); s.spend(copies * (len(producer) + len(iid) + streams.KeySize)) {
				s.check(s.stream.Remember(producer, iid, id))
			}
		}
	}
	state.Added, state.Duplicates = s.counter(), s.counter()
	s.check(s.stream.SetIdempotence(state))
}
