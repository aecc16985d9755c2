// Package mirror turns what happens to the data into commands that make the same happen in a Redis.
//
// The journal holds commands that give the same outcome when they run at the same time. A replica runs
// them later, and knows none of our own, so it is sent effects. Those have two sources:
//
//   - Each record of the journal is looked up in a table (effects.go), which has a form for it or says
//     that it needs none. A record that is not there ends the link, and a test finds it before that.
//   - Lists, streams and groups report changes where their structures make them (lists.go, streams.go).
//     So it does not matter which command, policy or timer caused one.
//
// A replica thus holds what the standard commands show: a job arrives when it is ready, and leaves when
// it is leased.
package mirror

import (
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/tidwall/redcon"

	"example.org/broker/internal/command"
	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
	"example.org/broker/queue"
	"example.org/broker/streams"
)

// Mirror implements keyspace.Mirror.
type Mirror struct {
	needs Needs
	err   error

	records *command.Table[*keyspace.Call]
	effects []effect // by the index of a record's command

	// The effects of the request that is running.
	out      []byte
	commands int
	selected int // -1 if the replicas may differ

	// What the running command is doing. Its effects on lists, and on the last group, are gathered so
	// that one command can carry many; any other effect has them written first.
	recorded bool
	lists    tracers[listTracer]
	streams  tracers[streamTracer]
	edits    listEdits
	batch    groupBatch
}

// New returns a Mirror for a journal whose records are these commands.
func New(records *command.Table[*keyspace.Call]) *Mirror {
	m := &Mirror{records: records, selected: -1}
	for _, cmd := range records.All {
		m.effects = append(m.effects, effects[cmd.Name])
	}
	return m
}

// Needs is what some effects need of a replica.
type Needs struct {
	Features rdb.Features
	// Key is one that they are about.
	Key string
}

// Reselect has the next effect name its database, for a replica that begins there.
func (m *Mirror) Reselect() { m.selected = -1 }

// Recorded implements keyspace.Mirror.
func (m *Mirror) Recorded(db *keyspace.DB, words [][]byte) {
	cmd, _ := m.records.Resolve(words)
	if cmd == nil || m.effects[cmd.Index] == nil {
		m.fail(fmt.Errorf("replicas have no form for %q", command.Excerpt(words[0], 64)))
		return
	}
	m.recorded = true
	m.effects[cmd.Index](record{m, db, cmd, words})
}

// Editing implements keyspace.Mirror.
func (m *Mirror) Editing(db *keyspace.DB, key []byte, object keyspace.Object) {
	switch o := object.(type) {
	case queue.Traceable:
		m.traceList(db, key, o)
	case *streams.Stream:
		m.traceStream(db, key, o)
	}
}

// Ran implements keyspace.Mirror.
func (m *Mirror) Ran() {
	m.endRun()
	m.lists.drain((*listTracer).detach)
	m.streams.drain((*streamTracer).detach)
	m.recorded = false
}

// Relay passes on a command that changes no data, such as PUBLISH.
func (m *Mirror) Relay(db *keyspace.DB, words [][]byte) { m.send(db, words...) }

// EndRequest writes the effects so far, in such a way that a replica applies all of them or none. After an
// error no replica can follow any further.
func (m *Mirror) EndRequest(w io.Writer) (needs Needs, err error) {
	const worthKeeping = 1 << 20
	m.Ran()
	switch {
	case m.err != nil || m.commands == 0:
		return needs, m.err
	case m.commands == 1:
		_, err = w.Write(m.out)
	default:
		_, err = (&net.Buffers{multi, m.out, exec}).WriteTo(w)
	}
	needs, m.needs = m.needs, Needs{}
	if m.out, m.commands = m.out[:0], 0; cap(m.out) > worthKeeping {
		m.out = nil
	}
	return needs, err
}

var multi, exec = []byte("*1\r\n$5\r\nMULTI\r\n"), []byte("*1\r\n$4\r\nEXEC\r\n")

func (m *Mirror) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// need must accompany an effect that not every server understands.
func (m *Mirror) need(features rdb.Features, key []byte) {
	if features&^m.needs.Features != 0 {
		m.needs = Needs{m.needs.Features | features, string(command.Excerpt(key, 100))}
	}
}

// send adds a command to the effects.
func (m *Mirror) send(db *keyspace.DB, words ...[]byte) {
	m.begin(db, len(words))
	m.add(words...)
}

// begin starts a command of so many words.
func (m *Mirror) begin(db *keyspace.DB, words int) {
	if m.endRun(); db.Index() != m.selected {
		m.selected = db.Index()
		m.out = redcon.AppendArray(m.out, 2)
		m.addText("SELECT")
		m.addNumber(int64(m.selected))
	}
	m.out = redcon.AppendArray(m.out, words)
	m.commands++
}

func (m *Mirror) add(words ...[]byte) {
	for _, w := range words {
		m.out = redcon.AppendBulk(m.out, w)
	}
}

func (m *Mirror) addText(words ...string) {
	for _, w := range words {
		m.out = redcon.AppendBulkString(m.out, w)
	}
}

func (m *Mirror) addNumber(n int64) {
	var digits [20]byte
	m.add(strconv.AppendInt(digits[:0], n, 10))
}

// endRun writes the effects that were being gathered.
func (m *Mirror) endRun() {
	if len(m.edits.all) > 0 {
		m.writeEdits()
	}
	if len(m.batch.ids) > 0 {
		m.writeBatch()
	}
}

// tracers are those of one command. They are used again for the next.
type tracers[T any] struct {
	all  []*T
	used int
}

func (ts *tracers[T]) next() *T {
	if ts.used == len(ts.all) {
		ts.all = append(ts.all, new(T))
	}
	ts.used++
	return ts.all[ts.used-1]
}

func (ts *tracers[T]) drain(detach func(*T)) {
	const worthKeeping = 64
	for _, t := range ts.all[:ts.used] {
		detach(t)
	}
	if ts.used = 0; len(ts.all) > worthKeeping {
		ts.all = nil
	}
}

func word(s string) []byte { return []byte(s) }

func number[N int | int64](n N) []byte { return strconv.AppendInt(nil, int64(n), 10) }
