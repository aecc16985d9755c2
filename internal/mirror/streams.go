package mirror

import (
	"strconv"

	"example.org/broker/consumergroups"
	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// streamTracer implements streams.Tracer and consumergroups.Tracer for one stream.
type streamTracer struct {
	mirror *Mirror
	stream *streams.Stream
	db     *keyspace.DB
	key    []byte
	groups tracers[groupTracer]

	// blank says that the stream has never had an entry or a group, so the replicas may not have it yet.
	blank    bool
	settings [2]int64 // for idempotent IDs, as the replicas have them
}

func settingsOf(state streams.Idempotence) [2]int64 { return [2]int64{state.Seconds, state.MaxSize} }

func (m *Mirror) traceStream(db *keyspace.DB, key []byte, s *streams.Stream) {
	t, _ := s.Tracer().(*streamTracer)
	if t == nil || t.stream != s {
		t = m.streams.next()
		t.mirror, t.stream, t.settings = m, s, settingsOf(s.Idempotence())
		t.blank = s.Summary() == streams.Summary{} && s.Groups == nil
		if t.blank && t.settings != settingsOf(rdb.DefaultIdempotence) {
			t.settings = [2]int64{} // not known
		}
		s.SetTracer(t)
		consumergroups.Trace(s, t)
	} else if t.db != db || string(t.key) != string(key) {
		m.endRun()
	}
	t.db, t.key = db, append(t.key[:0], key...)
}

func (t *streamTracer) detach() {
	s := t.stream
	t.groups.drain((*groupTracer).sendProgress)
	if t.mirror.recorded && (t.blank || t.settings != settingsOf(s.Idempotence())) {
		if entry, _ := t.db.Stored(t.key); entry.Object == s {
			t.sendCreation()
			t.sendSettings()
		}
	}
	s.SetTracer(nil)
	consumergroups.Trace(s, nil)
	t.stream = nil
}

// sendCreation makes sure that the replicas have a stream which has only delayed entries.
func (t *streamTracer) sendCreation() {
	if t.blank && t.stream.Groups == nil {
		t.mirror.send(t.db, word("XGROUP"), word("CREATE"), t.key, word("new"), word("0"), word("MKSTREAM"))
		t.mirror.send(t.db, word("XGROUP"), word("DESTROY"), t.key, word("new"))
	}
}

func (t *streamTracer) sendSettings() {
	if now := settingsOf(t.stream.Idempotence()); now != t.settings {
		t.settings = now
		t.mirror.need(rdb.IdempotentIDs, t.key)
		t.mirror.send(t.db, word("XCFGSET"), t.key, word("IDMP-DURATION"), number(now[0]), word("IDMP-MAXSIZE"), number(now[1]))
	}
}

func (t *streamTracer) sendAdded(count int64) {
	t.mirror.send(t.db, word("XSETID"), t.key, appendID(nil, t.stream.LastID()), word("ENTRIESADDED"), number(count))
}

func (t *streamTracer) Added(id streams.ID, fields [][]byte) {
	m := t.mirror
	t.blank = false
	m.begin(t.db, 3+len(fields))
	m.addText("XADD")
	m.add(t.key)
	m.addID(id)
	m.add(fields...)
}

func (t *streamTracer) Deleted(id streams.ID) {
	t.mirror.send(t.db, word("XDEL"), t.key, appendID(nil, id))
}

func (t *streamTracer) Remembered(producer, iid []byte, id streams.ID) {
	t.sendSettings()
	t.mirror.need(rdb.IdempotentIDs, t.key)
	t.mirror.send(t.db, word("XIDMPRECORD"), t.key, producer, iid, appendID(nil, id))
}

func (t *streamTracer) Editing(group string, progress *streams.Progress) consumergroups.GroupTracer {
	g := t.groups.next()
	*g = groupTracer{t, group, progress, *progress}
	return g
}

// groupTracer implements consumergroups.GroupTracer.
type groupTracer struct {
	of       *streamTracer
	name     string
	progress *streams.Progress
	was      streams.Progress
}

func (g *groupTracer) manage(subcommand string, words ...[]byte) {
	m := g.of.mirror
	m.begin(g.of.db, 4+len(words))
	m.addText("XGROUP", subcommand)
	m.add(g.of.key)
	m.addText(g.name)
	m.add(words...)
}

// sendProgress may meet a group that has read more entries than were ever added, once a client has set either
// count. XGROUP SETID would lower that, so the replicas' stream claims more for a moment.
func (g *groupTracer) sendProgress() {
	if now, added := *g.progress, g.of.stream.Added(); now != g.was {
		if now.Read > added {
			g.of.sendAdded(now.Read)
			defer g.of.sendAdded(added)
		}
		g.manage("SETID", appendID(nil, now.Last), word("ENTRIESREAD"), number(now.Read))
	}
	*g = groupTracer{}
}

func (g *groupTracer) Enrolled(consumer string) { g.manage("CREATECONSUMER", word(consumer)) }

func (g *groupTracer) Dismissed(consumer string) { g.manage("DELCONSUMER", word(consumer)) }

func (g *groupTracer) Delivered(d consumergroups.Delivery, consumer string, released bool) {
	terms := groupTerms{group: g, fate: claimed, consumer: consumer, time: d.Time, count: d.Count}
	if released {
		terms.fate = releasing
		g.of.mirror.need(rdb.ReleasedEntries, g.of.key)
	}
	g.of.mirror.gather(terms, d.ID)
}

func (g *groupTracer) Settled(id streams.ID) {
	g.of.mirror.gather(groupTerms{group: g, fate: settled}, id)
}

// groupBatch is some pending entries to which the same has happened.
type groupBatch struct {
	groupTerms
	ids []streams.ID
}

type groupTerms struct {
	group       *groupTracer
	fate        fate
	consumer    string
	time, count int64
}

type fate uint8

const (
	claimed fate = iota
	releasing
	settled
)

func (m *Mirror) gather(terms groupTerms, id streams.ID) {
	const most = 1024
	if b := &m.batch; len(b.ids) > 0 && (b.groupTerms != terms || len(b.ids) == most) {
		m.writeBatch()
	}
	m.batch.groupTerms, m.batch.ids = terms, append(m.batch.ids, id)
}

func (m *Mirror) writeBatch() {
	b := m.batch
	m.batch.ids = b.ids[:0]
	// Each command has a key, a group, some words, the IDs, and some more.
	write := func(name string, before [][]byte, after ...[]byte) {
		m.begin(b.group.of.db, 3+len(before)+len(b.ids)+len(after))
		m.addText(name)
		m.add(b.group.of.key)
		m.addText(b.group.name)
		m.add(before...)
		for _, id := range b.ids {
			m.addID(id)
		}
		m.add(after...)
	}
	switch b.fate {
	case claimed:
		write("XCLAIM", [][]byte{word(b.consumer), word("0")},
			word("TIME"), number(b.time), word("RETRYCOUNT"), number(b.count), word("FORCE"), word("JUSTID"))
	case releasing:
		write("XNACK", [][]byte{word("FAIL"), word("IDS"), number(len(b.ids))}, word("RETRYCOUNT"), number(b.count), word("FORCE"))
	case settled:
		write("XACK", nil)
	}
}

func (m *Mirror) addID(id streams.ID) {
	var text [41]byte
	m.add(appendID(text[:0], id))
}

func appendID(dst []byte, id streams.ID) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Ms, 10), '-'), id.Seq, 10)
}
