// Package keyspace holds the databases: which key has which value, and until when. Every change to a
// key passes through it, and from here reaches WATCH, blocked clients, notifications and the journal.
//
// The types of value live in packages of their own, whose handlers work through a Call. Only the
// goroutine that executes commands may use a Keyspace.
package keyspace

import (
	"example.org/broker/internal/config"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Kind is the type of a value.
type Kind = uint8

// The numbers are part of the stored format.
const (
	String Kind = iota
	List
	Set
	SortedSet
	Hash
	Stream
)

var kindNames = []string{"string", "list", "set", "zset", "hash", "stream"}

// Entry is a key's value and deadline, in Unix milliseconds. A value of up to MaxPacked bytes can be
// packed next to its key; any other is an Object.
type Entry = table.Entry

// Object is a value with a structure of its own.
type Object = table.Object

// MaxPacked is the size of the largest packed value.
const MaxPacked = table.MaxValue

// Decoders has, for each kind, the function that reads what its objects' Encode wrote.
type Decoders map[Kind]func(*storage.Decoder) Object

// Stats are counters for INFO.
type Stats struct{ Hits, Misses, Expired int64 }

// Keyspace is all the databases.
type Keyspace struct {
	Stats Stats
	// Now is the time, in Unix milliseconds, at which commands run. It stands still during a command or
	// a transaction, and is set from the journal during a replay.
	Now int64

	dbs     [config.Databases]DB
	config  *config.Config
	chunks  *storage.Chunks
	journal journal
	ready   []*waitedKey

	publish func(channel, message []byte)
	scratch []byte // for notifications
	value   [MaxPacked]byte
}

// New returns an empty keyspace that is kept in the store, and publishes its notifications.
func New(store *storage.Store, cfg *config.Config, publish func(channel, message []byte)) *Keyspace {
	ks := &Keyspace{config: cfg, chunks: store.Chunks(), journal: journal{store: store}, publish: publish}
	for i := range ks.dbs {
		ks.dbs[i] = DB{
			keyspace: ks,
			index:    i,
			table:    table.New(ks.chunks),
			watched:  map[string]map[*Watcher]struct{}{},
			waited:   map[string]*waitedKey{},
		}
	}
	return ks
}

// ResetStats sets the counters to zero.
func (ks *Keyspace) ResetStats() { ks.Stats = Stats{} }

// DB returns the database with the given index.
func (ks *Keyspace) DB(index int) *DB { return &ks.dbs[index] }

// Encode writes the root of a checkpoint: the number of databases, and each one's table.
func (ks *Keyspace) Encode(e *storage.Encoder) {
	e.Count(len(ks.dbs))
	for i := range ks.dbs {
		ks.dbs[i].table.Encode(e)
	}
}

// Decode loads what Encode wrote into an empty keyspace.
func (ks *Keyspace) Decode(d *storage.Decoder, decoders Decoders) {
	count := d.Count()
	if count > len(ks.dbs) {
		d.Malformed("too many databases")
	}
	for i := range count {
		ks.dbs[i].table = table.Decode(d, func(kind Kind, d *storage.Decoder) Object {
			decode := decoders[kind]
			if decode == nil {
				d.Malformed("a value of an unknown type")
			}
			return decode(d)
		})
	}
}
