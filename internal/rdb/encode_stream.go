package rdb

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"math"

	"example.org/broker/consumergroups"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// ReleasedConsumer owns the released entries of a group, in a version that has no form for them. If the
// group has a consumer of that name, it is made longer.
const ReleasedConsumer = "released"

// streamEncoder writes one stream; see streamDecoder for the layout.
type streamEncoder struct {
	*Encoder
	form         Form
	head, fields [][]byte // of the node's first entry, and of the current one
}

func streamForm(version int) Form {
	switch version {
	case Version:
		return formStream5
	case redis86:
		return formStream4
	case redis70:
		return formStream2
	}
	return formStream3
}

func (e *Encoder) stream(entry keyspace.Entry, form Form) {
	stream := entry.Object.(*streams.Stream)
	s, summary := streamEncoder{Encoder: e, form: form}, stream.Summary()
	jobs, delayed := iter.Seq[keyspace.Job](func(func(keyspace.Job) bool) {}), e.jobsToRelease(entry)
	if delayed > 0 {
		jobs = e.keyspace.TypeOf(entry.Kind).Jobs(stream, keyspace.JobPlace{})
	}

	blocks := stream.Blocks()
	e.count(lengthOf(blocks) + lengthOf(jobBlocks(jobs)))
	at := stream.Seek(0)
	s.blocks(blocks, func(fields [][]byte) (streams.ID, [][]byte) {
		entry := streams.Entry(at.Element())
		at.Next()
		return entry.ID(), entry.AppendFields(fields)
	})
	if delayed > 0 {
		s.addJobs(jobs, &summary)
	}

	e.count(stream.Len() + delayed)
	s.id(summary.Last)
	s.id(summary.First)
	s.id(summary.MaxDeleted)
	e.length(min(uint64(summary.Added), math.MaxInt64)) // a count that came from Redis can overflow

	groups := consumergroups.Export(stream)
	e.count(len(groups))
	for _, g := range groups {
		s.group(g)
	}
	if form >= formStream4 {
		s.idempotence(stream)
	}
}

// addJobs writes delayed entries as if they were added now.
func (s *streamEncoder) addJobs(jobs iter.Seq[keyspace.Job], summary *streams.Summary) {
	next, stop := iter.Pull(jobs)
	defer stop()
	s.blocks(jobBlocks(jobs), func(fields [][]byte) (streams.ID, [][]byte) {
		switch now := uint64(s.keyspace.Now()); {
		case summary.Last == streams.MaxID:
			s.fail(errors.New("a stream has no IDs left for its delayed entries"))
		case summary.Last.Ms < now:
			summary.Last = streams.ID{Ms: now}
		default:
			summary.Last = summary.Last.Next()
		}
		summary.First = cmp.Or(summary.First, summary.Last)
		summary.Added++
		job, _ := next()
		for _, word := range job.Fields {
			fields = append(fields, bytes.Clone(word))
		}
		return summary.Last, fields
	})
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

// source returns one entry after another. It appends the fields to the slice that it is given.
type source func(fields [][]byte) (streams.ID, [][]byte)

// blocks writes a node of each length.
func (s *streamEncoder) blocks(lengths iter.Seq[int], next source) {
	for entries := range lengths {
		if s.block(entries, next); s.err != nil {
			return
		}
		s.written += int64(entries)
	}
}

func (s *streamEncoder) block(entries int, next source) {
	var first streams.ID
	first, s.head = next(s.head[:0])
	s.node.start()
	s.node.integer(int64(entries))
	s.node.integer(0)
	s.node.integer(int64(len(s.head) / 2))
	for i := 0; i < len(s.head); i += 2 {
		s.node.string(s.head[i])
	}
	s.node.integer(0)
	s.entry(first, s.head, first)
	for range entries - 1 {
		var id streams.ID
		id, s.fields = next(s.fields[:0])
		s.entry(id, s.fields, first)
	}
	node := s.node.finish()
	if len(node) > maxString {
		s.fail(errors.New("the stream has an entry that is too large for Redis"))
	}
	s.count(streams.KeySize)
	s.key(first)
	s.String(node)
}

func (s *streamEncoder) entry(id streams.ID, fields [][]byte, first streams.ID) {
	start, same := s.node.count, sameNames(fields, s.head)
	if same {
		s.node.integer(entrySameNames)
	} else {
		s.node.integer(0)
	}
	s.node.integer(int64(id.Ms - first.Ms))
	s.node.integer(int64(id.Seq - first.Seq))
	if !same {
		s.node.integer(int64(len(fields) / 2))
	}
	for i, word := range fields {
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
	s.length(uint64(max(g.Progress.Read, streams.Unknown))) // less only after an overflow
	s.count(g.Pending)
	for d := range g.Deliveries() {
		s.key(d.ID)
		s.time(d.Time)
		s.length(uint64(d.Count))
	}
	adopted := s.form < formStream5 && g.Released > 0
	if adopted {
		s.count(g.Members + 1)
		s.consumer(adopterFor(g, s.keyspace.Now()), g.ReleasedIDs())
	} else {
		s.count(g.Members)
	}
	for co, owned := range g.Consumers() {
		s.consumer(co, owned)
	}
	if s.form >= formStream5 {
		s.keys(g.Released, g.ReleasedIDs())
	}
}

func adopterFor(g consumergroups.Group, now int64) consumergroups.Consumer {
	name := ReleasedConsumer
	for co := range g.Consumers() { // in order, so a longer name comes later
		if co.Name == name {
			name += "+"
		}
	}
	return consumergroups.Consumer{Name: name, Seen: now, Active: now, Pending: g.Released}
}

func (s *streamEncoder) consumer(co consumergroups.Consumer, owned iter.Seq[streams.ID]) {
	s.String([]byte(co.Name))
	s.time(co.Seen)
	if s.form >= formStream3 {
		s.time(co.Active)
	}
	s.keys(co.Pending, owned)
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
