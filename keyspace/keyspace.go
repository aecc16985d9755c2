// Package keyspace holds the databases: which key has which value, and until when. Every change to a
// key passes through it, and from here reaches WATCH, blocked clients, notifications and the journal.
//
// The types of value live in packages of their own, whose handlers work through a Call. Only the
// goroutine that executes commands may use a Keyspace.
package keyspace

import (
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace/policy"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Entry is a key's value and deadline, in Unix milliseconds. A value of up to MaxPacked bytes can be
// packed next to its key; any other is an Object.
type Entry = table.Entry

// Ref points at an Entry until the database changes, and is much cheaper to pass around.
type Ref = table.Ref

// Object is a value with a structure of its own.
type Object = table.Object

// MaxPacked is the size of the largest packed value.
const MaxPacked = table.MaxValue

// Observer hears what happens to keys, whichever command or timer caused it.
type Observer interface {
	// Publish sends a keyspace notification.
	Publish(channel, message []byte)
	// Touched says that a key changed or is gone, and Flushed that any key may be.
	Touched(key []byte)
	Flushed()
}

// Stats are counters for INFO.
type Stats struct {
	Hits, Misses                     int64
	MessagesIn, MessagesOut          int64
	Expired, ExpiredSubkeys, Evicted int64
	Uncaptured                       int64 // notifications that no stream could take
	PeakMemory                       int64
	overLimit                        int64 // milliseconds, in the spells that have ended
}

// Keyspace is all the databases.
type Keyspace struct {
	Stats Stats
	// Now is the time, in Unix milliseconds, at which commands run. It stands still during a command or
	// a transaction, and is set from the journal during a replay.
	Now int64
	// Paused makes lookups hide an overdue key instead of deleting it. No write may run meanwhile.
	Paused  bool
	obeying bool // see Obey

	dbs     [config.Databases]DB
	config  *config.Config
	chunks  *storage.Chunks
	journal journal
	ready   []*waitedKey
	served  []byte // the key whose waiters are being tried
	usage
	accounts
	pressure

	rules     *policy.Rules
	review    review
	captured  []capturedEvent
	capturing Call
	named     config.Events // all classes if a policy names an event, and else none

	types    [kinds]*Type
	observer Observer
	scratch  []byte // for notifications
	value    [MaxPacked]byte
}

// New returns an empty keyspace for values of the given types, which is kept in the store.
func New(store *storage.Store, cfg *config.Config, types []*Type, observer Observer) *Keyspace {
	ks := &Keyspace{config: cfg, chunks: store.Chunks(), journal: journal{store: store}, observer: observer}
	ks.rules = policy.NewRules(ks.chunks)
	ks.Now = time.Now().UnixMilli()
	for _, t := range types {
		ks.types[t.Kind] = t
	}
	ks.Reconfigure()
	for i := range ks.dbs {
		ks.dbs[i] = DB{
			keyspace: ks,
			index:    i,
			contents: ks.emptyContents(),
			watched:  map[string]map[*Watcher]struct{}{},
			waited:   map[string]*waitedKey{},
		}
	}
	return ks
}

// Reconfigure must follow a change to the settings.
func (ks *Keyspace) Reconfigure() {
	ks.policy, ks.reached = policies[ks.config.MaxMemoryPolicy], 0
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

// Decode replaces all keys with what Encode wrote. Each then counts as just created.
func (ks *Keyspace) Decode(d *storage.Decoder) {
	count := d.Count()
	if count > len(ks.dbs) {
		d.Malformed("too many databases")
	}
	ks.weigh()
	for i := range count {
		db := &ks.dbs[i]
		db.contents = contents{table: table.DecodeStamped(d, ks.decodeObject), alarms: table.New(ks.chunks)}
		for ref := range db.table.Refs {
			ks.noteCreation(ref)
			if entry, _ := ref.Entry(); entry.Object != nil {
				ks.weighEntry(db.table, ref)
				db.Schedule(ref.Key(), entry)
			}
		}
	}
}

func (ks *Keyspace) decodeObject(kind Kind, d *storage.Decoder) Object {
	if kind >= kinds || ks.types[kind] == nil {
		d.Malformed("a value of an unknown type")
	}
	return ks.types[kind].Decode(d)
}

// Obey runs changes that another server has decided on. Nothing is overdue meanwhile, whatever our clock
// says: that server deletes what has expired, and until then may well go on to change it.
func (ks *Keyspace) Obey(changes func()) {
	paused := ks.Paused
	ks.obeying, ks.Paused = true, false
	defer func() { ks.obeying, ks.Paused = false, paused }()
	changes()
}

// TouchAll must follow a Decode that changed the data under the clients. It fails every transaction
// that watches a key, and has every waiter tried again.
func (ks *Keyspace) TouchAll() {
	for i := range ks.dbs {
		db := &ks.dbs[i]
		for key := range db.watched {
			db.touch([]byte(key))
		}
		for _, waited := range db.waited {
			waited.markReady()
		}
	}
	ks.observer.Flushed()
}
