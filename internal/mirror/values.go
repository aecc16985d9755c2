package mirror

import (
	"fmt"
	"slices"

	"example.org/broker/consumergroups"
	"example.org/broker/internal/command"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/hashes"
	"example.org/broker/streams"
)

// These effects describe a key as a command has left it. Each takes no longer than that command did.

func (r record) types() *keyspace.Call { return &keyspace.Call{DB: r.db} }

// changedKeys returns the keys that the command declares that it may change.
func (r record) changedKeys() (keys [][]byte) {
	for _, spec := range r.command.Keys {
		if spec.Flags&command.RO == 0 {
			found, _ := spec.Find(r.words)
			keys = append(keys, found...)
		}
	}
	return keys
}

// lookUp returns a key's entry or, if there is none, has the replicas delete theirs.
func (r record) lookUp(key []byte) (keyspace.Entry, bool) {
	entry, found := r.db.Stored(key)
	if !found {
		r.send(r.db, word("DEL"), key)
	}
	return entry, found
}

func (r record) sendString() { r.stringAt(r.key()) }

func (r record) stringAt(key []byte) {
	entry, found := r.lookUp(key)
	if !found {
		return
	}
	for item := range r.types().TypeOf(entry.Kind).Items(entry) {
		if entry.Deadline == 0 {
			r.send(r.db, word("SET"), key, item.Member)
		} else {
			r.send(r.db, word("SET"), key, item.Member, word("PXAT"), number(entry.Deadline))
		}
	}
}

func (r record) sendDeadline() {
	switch entry, found := r.lookUp(r.key()); {
	case !found:
	case entry.Deadline == 0:
		r.send(r.db, word("PERSIST"), r.key())
	default:
		r.send(r.db, word("PEXPIREAT"), r.key(), number(entry.Deadline))
	}
}

func (r record) hincrbyfloat() { r.fieldsAt(r.words[2:3], true) }

// sendFields is for the commands with "FIELDS numfields field ..." among their options.
func (r record) sendFields() {
	options := r.words[2:]
	options = options[slices.IndexFunc(options, func(w []byte) bool { return command.Is(w, "FIELDS") })+1:]
	count, _ := resp.ParseInt(options[0])
	names := options[1:]
	setting := r.command.Name == "hsetex"
	if setting {
		names = make([][]byte, count)
		for i := range names {
			names[i] = options[1+2*i]
		}
	}
	r.fieldsAt(names[:count], setting)
}

// fieldsAt sends the deadlines of some fields or that they are gone, and perhaps their values.
func (r record) fieldsAt(names [][]byte, withValues bool) {
	hash, found := r.lookUp(r.key())
	if !found {
		return
	}
	var gone, values [][]byte
	var timed []keyspace.Item
	for _, name := range names {
		switch value, deadline, found := hashes.Stored(hash, name); {
		case !found:
			gone = append(gone, name)
		case withValues:
			values = append(values, name, value) // which leaves it without a deadline
			if deadline != 0 {
				timed = append(timed, keyspace.Item{Member: name, Deadline: deadline})
			}
		default:
			timed = append(timed, keyspace.Item{Member: name, Deadline: deadline})
		}
	}
	// Deleting comes last, lest the replica's hash be empty for a moment and lose its own deadline.
	r.sendAny("HSET", values)
	if r.command.Name != "hgetdel" {
		r.sendFieldDeadlines(r.key(), timed)
	}
	r.sendAny("HDEL", gone)
}

func (r record) sendAny(name string, words [][]byte) {
	if len(words) > 0 {
		r.send(r.db, append([][]byte{word(name), r.key()}, words...)...)
	}
}

func (r record) sendFieldDeadlines(key []byte, fields []keyspace.Item) {
	for len(fields) > 0 {
		deadline, run := fields[0].Deadline, 1
		for run < len(fields) && fields[run].Deadline == deadline {
			run++
		}
		words := [][]byte{word("HPEXPIREAT"), key, number(deadline), word("FIELDS"), number(run)}
		if deadline == 0 {
			words = [][]byte{word("HPERSIST"), key, word("FIELDS"), number(run)}
		}
		for _, field := range fields[:run] {
			words = append(words, field.Member)
		}
		r.need(rdb.FieldDeadlines, key)
		r.send(r.db, words...)
		fields = fields[run:]
	}
}

// sendResults is for the commands that put a whole value at a key.
func (r record) sendResults() {
	for _, key := range r.changedKeys() {
		if entry, found := r.lookUp(key); found {
			r.restore(key, entry)
		}
	}
}

func (r record) restore(key []byte, entry keyspace.Entry) {
	types := r.types()
	used := rdb.FeaturesOf(types, entry) &^ rdb.ActiveTimes // which a replica does not keep up anyway
	r.need(used, key)
	// Redis and Valkey each have a form of their own for fields with deadlines, but the same command.
	version := rdb.Redis88.Version(used &^ rdb.FieldDeadlines)
	err := rdb.WithPayloadIn(version, types, entry, func(payload []byte) {
		r.send(r.db, word("RESTORE"), key, number(entry.Deadline), payload, word("REPLACE"), word("ABSTTL"))
	})
	if err != nil {
		r.fail(fmt.Errorf("cannot send %q to replicas: %w", command.Excerpt(key, 100), err))
	}
	if used&rdb.FieldDeadlines != 0 {
		for item := range types.TypeOf(entry.Kind).Items(entry) {
			if item.Deadline != 0 {
				r.sendFieldDeadlines(key, []keyspace.Item{item})
			}
		}
	}
}

func hasGroups(stream keyspace.Entry) bool {
	s, ok := stream.Object.(*streams.Stream)
	return ok && consumergroups.Any(s)
}
