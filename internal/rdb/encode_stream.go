package rdb

import (
	"bytes"
	"errors"
	"iter"

	"example.org/broker/consumergroups"
	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// streamEncoder writes one stream in the latest version; see streamDecoder for the layout.
type streamEncoder struct {
	*Encoder
	node         listpackWriter
	head, fields [][]byte // of the node's first entry, and of the current one
}

func (e *Encoder) stream(stream *streams.Stream) {
	s := streamEncoder{Encoder: e}
	e.count(lengthOf(stream.Blocks()))
	at := stream.Seek(0)
	for entries := range stream.Blocks() {
		if s.block(&at, entries); e.err != nil {
			return
		}
	}

	summary := stream.Summary()
	e.count(stream.Len())
	s.id(summary.Last)
	s.id(summary.First)
	s.id(summary.MaxDeleted)
	e.length(uint64(summary.Added))

	groups := consumergroups.Export(stream)
	e.count(len(groups))
	for _, g := range groups {
		s.group(g)
	}
	s.idempotence(stream)
}

func lengthOf[T any](sequence iter.Seq[T]) (length int) {
	for range sequence {
		length++
	}
	return length
}

func (s *streamEncoder) id(id streams.ID) {
	s.length(id.Ms)
	s.length(id.Seq)
}

func (s *streamEncoder) key(id streams.ID) {
	s.spill()
	s.pending = id.AppendKey(s.pending)
}

func (s *streamEncoder) keys(count int, ids iter.Seq[streams.ID]) {
	s.count(count)
	for id := range ids {
		s.key(id)
	}
}

// block writes so many entries as a node, and moves the cursor past them.
func (s *streamEncoder) block(at *chain.Cursor, entries int) {
	head := streams.Entry(at.Element())
	s.head = head.AppendFields(s.head[:0])
	s.node.start()
	s.node.integer(int64(entries))
	s.node.integer(0)
	s.node.integer(int64(len(s.head) / 2))
	for i := 0; i < len(s.head); i += 2 {
		s.node.string(s.head[i])
	}
	s.node.integer(0)
	for range entries {
		s.entry(at.Element(), head.ID())
		at.Next()
	}
	node := s.node.finish()
	if len(node) > maxString {
		s.fail(errors.New("the stream has an entry that is too large for Redis"))
	}
	s.count(streams.KeySize)
	s.key(head.ID())
	s.String(node)
}

func (s *streamEncoder) entry(entry streams.Entry, first streams.ID) {
	s.fields = entry.AppendFields(s.fields[:0])
	start, id, same := s.node.count, entry.ID(), sameNames(s.fields, s.head)
	if same {
		s.node.integer(entrySameNames)
	} else {
		s.node.integer(0)
	}
	s.node.integer(int64(id.Ms - first.Ms))
	s.node.integer(int64(id.Seq - first.Seq))
	if !same {
		s.node.integer(int64(len(s.fields) / 2))
	}
	for i, word := range s.fields {
		if isValue := i%2 == 1; isValue || !same {
			s.node.string(word)
		}
	}
	s.node.integer(int64(s.node.count - start))
}

func sameNames(a, b [][]byte) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i += 2 {
		same = bytes.Equal(a[i], b[i])
	}
	return same
}

func (s *streamEncoder) group(g consumergroups.Group) {
	s.String([]byte(g.Name))
	s.id(g.Progress.Last)
	s.length(uint64(g.Progress.Read))
	s.count(g.Pending)
	for d := range g.Deliveries() {
		s.key(d.ID)
		s.time(d.Time)
		s.length(uint64(d.Count))
	}
	s.count(g.Members)
	for co, owned := range g.Consumers() {
		s.String([]byte(co.Name))
		s.time(co.Seen)
		s.time(co.Active)
		s.keys(co.Pending, owned)
	}
	s.keys(g.Released, g.ReleasedIDs())
}

func (s *streamEncoder) idempotence(stream *streams.Stream) {
	state, producers := stream.Idempotence(), stream.Producers(s.keyspace.Now())
	s.length(uint64(state.Seconds))
	s.length(uint64(state.MaxSize))
	s.count(lengthOf(producers))
	for producer := range producers {
		s.String(producer.Name)
		s.count(producer.Count)
		for iid, id := range producer.IIDs {
			s.String(iid)
			s.id(id)
		}
	}
	s.length(uint64(state.Added))
	s.length(uint64(state.Duplicates))
}
