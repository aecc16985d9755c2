package rdb

import (
	"math"

	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

var plainForms = [...]Form{
	keyspace.String: formString, keyspace.List: formList, keyspace.Set: formSet, keyspace.SortedSet: formSortedSet,
	keyspace.Hash: formHash, keyspace.Stream: formStream5, keyspace.Bloom: formModule,
}

// Value writes a value's form and its contents, as in a payload.
func (e *Encoder) Value(entry keyspace.Entry) {
	earliest := e.form(entry)
	e.contents(entry, earliest)
}

// Pair is Value with the key after the form, as in a file.
func (e *Encoder) Pair(key []byte, entry keyspace.Entry) {
	earliest := e.form(entry)
	e.String(key)
	e.contents(entry, earliest)
}

// form writes a value's form. It returns the earliest deadline among a hash's fields, or 0.
func (e *Encoder) form(entry keyspace.Entry) (earliest int64) {
	form, t := plainForms[entry.Kind], e.keyspace.TypeOf(entry.Kind)
	if entry.Kind == keyspace.Hash && entry.Object != nil && t.Alarm(entry.Object) != 0 {
		for item := range t.Items(entry) {
			if item.Deadline != 0 && (earliest == 0 || item.Deadline < earliest) {
				form, earliest = formTimedHash, item.Deadline
			}
		}
	}
	e.pending = append(e.pending, byte(form))
	return earliest
}

func (e *Encoder) contents(entry keyspace.Entry, earliest int64) {
	switch entry.Kind {
	case keyspace.Stream:
		e.stream(entry.Object.(*streams.Stream))
	case keyspace.Bloom:
		e.bloom(entry)
	default:
		e.items(entry, earliest)
	}
}

func (e *Encoder) items(entry keyspace.Entry, earliest int64) {
	t := e.keyspace.TypeOf(entry.Kind)
	if earliest != 0 {
		e.time(earliest)
	}
	if entry.Kind != keyspace.String {
		e.count(t.Len(entry))
	}
	for item := range t.Items(entry) {
		if item.Deadline != 0 {
			e.length(uint64(item.Deadline - earliest + 1))
		} else if earliest != 0 {
			e.length(0)
		}
		e.String(item.Member)
		switch entry.Kind {
		case keyspace.Hash:
			e.String(item.Value)
		case keyspace.SortedSet:
			e.fixed64(math.Float64bits(item.Score))
		}
		if e.err != nil {
			return
		}
	}
}
