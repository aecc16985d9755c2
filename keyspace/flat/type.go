package flat

import (
	"bytes"
	"iter"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/blob"
)

// NewType describes a kind of flat value to the keyspace. Such a value is a single item.
func NewType(kind keyspace.Kind, name string, encoding func(Value) string) *keyspace.Type {
	return &keyspace.Type{
		Kind:     kind,
		Name:     name,
		Decode:   func(d *storage.Decoder) keyspace.Object { return blob.Decode(d) },
		Encoding: func(entry keyspace.Entry, _ *config.Config) string { return encoding(Of(entry)) },
		Memory:   func(o keyspace.Object) int { return o.(*blob.Blob).Memory() },
		Items: func(entry keyspace.Entry) iter.Seq[keyspace.Item] {
			return func(yield func(keyspace.Item) bool) { yield(keyspace.Item{Member: new(Of(entry)).Bytes()}) }
		},
		Len: func(keyspace.Entry) int { return 1 },
		Build: func(chunks *storage.Chunks, items iter.Seq[keyspace.Item]) (entry keyspace.Entry, _ bool) {
			for item := range items {
				entry = NewEntry(chunks, kind, item.Member, 0)
				entry.Value = bytes.Clone(entry.Value)
			}
			return entry, true
		},
		Copy: func(_ *storage.Chunks, o keyspace.Object) keyspace.Object { return o.(*blob.Blob).Clone() },
	}
}
