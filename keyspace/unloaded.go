package keyspace

import (
	"iter"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Unloaded is the keys of a snapshot, which stay on disk.
type Unloaded struct {
	// Databases yield their keys, overdue or not, in the same order each time.
	Databases []iter.Seq2[[]byte, Entry]
	of        Keyspace
}

// DecodeUnloaded reads what Keyspace.Encode wrote. Of two types of one kind, the later counts.
func DecodeUnloaded(d *storage.Decoder, types []*Type, now int64) *Unloaded {
	u := &Unloaded{of: Keyspace{Now: now, config: new(config.Default()), chunks: d.Chunks()}}
	for _, t := range types {
		u.of.types[t.Kind] = t
	}
	for range d.Count() {
		u.Databases = append(u.Databases, table.DecodeUnloaded(d, u.of.decodeObject).All)
	}
	return u
}

// TypeOf returns the type of the given kind.
func (u *Unloaded) TypeOf(kind Kind) *Type { return u.of.types[kind] }

// Chunks are the snapshot's.
func (u *Unloaded) Chunks() *storage.Chunks { return u.of.chunks }

// Config returns the default settings.
func (u *Unloaded) Config() *config.Config { return u.of.config }

// Now is the snapshot's time.
func (u *Unloaded) Now() int64 { return u.of.Now }
