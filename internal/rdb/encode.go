package rdb

import (
	"cmp"
	"math"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
	"example.org/broker/storage/blob"
)

var plainForms = [...]Form{
	keyspace.String: formString, keyspace.List: formList, keyspace.Set: formSet, keyspace.SortedSet: formSortedSet,
	keyspace.Hash: formHash, keyspace.Bloom: formModule,
}

// Valkey's own form has a number that Redis used otherwise: n × (field, value, deadline or -1).
const formTimedHashValkey = formTimedHashRC

// Value writes a value's form and its contents, as in a payload.
func (e *Encoder) Value(entry keyspace.Entry) {
	form, earliest := e.form(entry)
	e.contents(entry, form, earliest)
}

// Pair is Value with the key after the form, as in a file.
func (e *Encoder) Pair(key []byte, entry keyspace.Entry) {
	form, earliest := e.form(entry)
	e.String(key)
	e.contents(entry, form, earliest)
}

// form writes a value's form. It also returns the earliest deadline among a hash's fields, or 0.
func (e *Encoder) form(entry keyspace.Entry) (form Form, earliest int64) {
	if entry.Kind == keyspace.Hash && e.version >= redis74 {
		earliest = earliestDeadline(e.keyspace, entry)
	}
	switch {
	case entry.Kind == keyspace.Stream:
		form = streamForm(e.version)
	case earliest == 0:
		form = plainForms[entry.Kind]
	case e.version == valkey9:
		form = formTimedHashValkey
	default:
		form = formTimedHash
	}
	e.pending = append(e.pending, byte(form))
	return form, earliest
}

func earliestDeadline(ks Keyspace, hash keyspace.Entry) int64 {
	t := ks.TypeOf(hash.Kind)
	if hash.Object == nil || t.Alarm(hash.Object) == 0 {
		return 0
	}
	var earliest int64
	for item := range t.Items(hash) {
		earliest = keyspace.Earlier(earliest, item.Deadline)
	}
	return earliest
}

func (e *Encoder) contents(entry keyspace.Entry, form Form, earliest int64) {
	if long, ok := entry.Object.(*blob.Unloaded); ok {
		if entry.Kind == keyspace.String && long.Len() > maxCompressed {
			e.plainString(long.Len(), long.Pieces)
			e.written++
			return
		}
		entry.Object = long.Load()
	}
	switch entry.Kind {
	case keyspace.String:
		e.flatString(flat.Of(entry))
		e.written++
	case keyspace.Stream:
		e.stream(entry, form)
	case keyspace.Bloom:
		e.bloom(entry)
	default:
		e.items(entry, form, earliest)
	}
}

func (e *Encoder) items(entry keyspace.Entry, form Form, earliest int64) {
	t := e.keyspace.TypeOf(entry.Kind)
	count, items := t.Len(entry), t.Items(entry)
	if jobs := e.jobsToRelease(entry); jobs > 0 {
		count, items = count+jobs, withJobs(t, entry)
	}
	if form == formTimedHash {
		e.time(earliest)
	}
	e.count(count)
	kind := entry.Kind
	items(func(item keyspace.Item) bool {
		if form == formTimedHash && item.Deadline != 0 {
			e.length(uint64(item.Deadline - earliest + 1))
		} else if form == formTimedHash {
			e.length(0)
		}
		e.String(item.Member)
		switch kind {
		case keyspace.Hash:
			e.String(item.Value)
		case keyspace.SortedSet:
			e.fixed64(math.Float64bits(item.Score))
		}
		if form == formTimedHashValkey {
			e.time(cmp.Or(item.Deadline, -1))
		}
		e.written++
		return e.err == nil
	})
}
