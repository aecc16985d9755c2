package dictionary

import (
	"iter"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// unloaded is a hashed dictionary in a snapshot.
type unloaded struct {
	storage.Unchanging
	table *table.Unloaded
	// These take a pass over the table.
	count    int
	earliest int64
}

// Unloaded returns a type for reading a snapshot, in which a large dictionary stays on disk.
func Unloaded(of *keyspace.Type) *keyspace.Type {
	return &keyspace.Type{
		Kind: of.Kind, Name: of.Name, Decode: decodeUnloaded,
		Items: func(entry keyspace.Entry) iter.Seq[keyspace.Item] {
			if u, ok := entry.Object.(*unloaded); ok {
				return u.all
			}
			return of.Items(entry)
		},
		Len: func(entry keyspace.Entry) int {
			if u, ok := entry.Object.(*unloaded); ok {
				return u.measured().count
			}
			return of.Len(entry)
		},
		Alarm: func(o keyspace.Object) int64 {
			if u, ok := o.(*unloaded); ok {
				return u.measured().earliest
			}
			return Alarm(o)
		},
	}
}

func decodeUnloaded(d *storage.Decoder) keyspace.Object {
	if ahead := *d; ahead.Count() != storedTable {
		return decode(d)
	}
	d.Count()
	return &unloaded{table: table.DecodeUnloaded(d, func(_ uint8, d *storage.Decoder) table.Object { return decodeBlob(d) })}
}

func (u *unloaded) all(yield func(keyspace.Item) bool) {
	for name, entry := range u.table.All {
		if !yield(itemOf(name, entry)) {
			return
		}
	}
}

func (u *unloaded) Drop(*storage.Chunks) { u.measured() }

func (u *unloaded) measured() *unloaded {
	if u.count == 0 {
		for _, entry := range u.table.All {
			u.count, u.earliest = u.count+1, keyspace.Earlier(u.earliest, entry.Deadline)
		}
	}
	return u
}
