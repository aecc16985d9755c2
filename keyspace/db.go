package keyspace

import (
	"iter"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// DB is one database. Its lookups never return a key that has expired.
type DB struct {
	keyspace *Keyspace
	index    int
	contents
	watched map[string]map[*Watcher]struct{}
	waited  map[string]*waitedKey
	// behindSince is when alarms last ran out of time, or zero if they did not.
	behindSince time.Time
}

// contents is the part of a database that SWAPDB exchanges.
type contents struct {
	table, alarms *table.Table
	alarmsOf      [kinds]int // how many are of each kind of value
	tallies       *tallies
}

func (ks *Keyspace) emptyContents() contents {
	return contents{table: table.NewStamped(ks.chunks), alarms: table.New(ks.chunks)}
}

// Index is the number by which SELECT chooses the database.
func (db *DB) Index() int { return db.index }

// Len is the number of keys.
func (db *DB) Len() int { return db.table.Len() }

// Expiring is the number of keys that have a deadline.
func (db *DB) Expiring() int { return db.table.WithDeadline() }

// AverageTTL is the mean time in milliseconds that the keys with a deadline have left.
func (db *DB) AverageTTL() int64 { return max(db.table.MeanDeadline()-db.keyspace.Now, 0) }

// Expected yields every step-th of some words with its index, for a command that looks them up as keys.
func (db *DB) Expected(words [][]byte, step int) iter.Seq2[int, []byte] {
	return db.table.Expected(words, step)
}

// Peek looks a key up without counting a hit, a miss or a use. The entry must not be changed.
func (db *DB) Peek(key []byte) (Entry, bool) { return db.PeekRef(key).Entry() }

// PeekRef is Peek that returns a Ref.
func (db *DB) PeekRef(key []byte) Ref { return db.unlessOverdue(key, db.table.Find(key)) }

// Read is Peek on behalf of a client that wants to read the value.
func (db *DB) Read(key []byte) (Entry, bool) { return db.ReadRef(key).Entry() }

// ReadRef is Read that returns a Ref.
func (db *DB) ReadRef(key []byte) Ref {
	ref := db.inspect(key)
	db.keyspace.noteUse(ref)
	return ref
}

// Inspect is Read for a command that only asks about a key, as TYPE does, and so leaves it idle.
func (db *DB) Inspect(key []byte) (Entry, bool) { return db.inspect(key).Entry() }

func (db *DB) inspect(key []byte) table.Ref {
	ref := db.hitOrMiss(key)
	if !ref.Found() {
		db.Notify(key, config.EventMiss, "keymiss")
	}
	return ref
}

func (db *DB) hitOrMiss(key []byte) table.Ref {
	ref := db.unlessOverdue(key, db.table.Find(key))
	if ref.Found() {
		db.keyspace.Stats.Hits++
	} else {
		db.keyspace.Stats.Misses++
	}
	return ref
}

// Edit looks a key up for a command that may go on to change its object, or its packed value in place.
func (db *DB) Edit(key []byte) (Entry, bool) { return db.EditRef(key).Entry() }

// EditRef is Edit that returns a Ref.
func (db *DB) EditRef(key []byte) Ref {
	ref, _ := db.edit(key)
	return ref
}

func (db *DB) edit(key []byte) (table.Ref, Object) {
	ref := db.unlessOverdue(key, db.table.Open(key))
	db.keyspace.noteUse(ref)
	object := ref.Object()
	if object != nil {
		db.willChange(ref)
		db.editing(key, object)
	}
	return ref, object
}

func (db *DB) unlessOverdue(key []byte, ref table.Ref) table.Ref {
	if db.Passed(ref.Deadline()) {
		db.expire(key)
		return table.Ref{}
	}
	return ref
}

// Put adds or updates a key that the command has looked up. An object that it displaces is dropped.
func (db *DB) Put(key []byte, entry Entry) { db.put(key, entry) }

func (db *DB) put(key []byte, entry Entry) (was Kind, replaced bool) {
	ref, old, replaced := db.table.Place(key, entry)
	if replaced {
		db.keyspace.noteUse(ref)
	} else {
		db.keyspace.noteCreation(ref)
		db.Notify(key, config.EventNew, "new")
	}
	if entry.Object != nil {
		db.weighLater(ref)
		db.editing(key, entry.Object)
	}
	if entry.Object != old.Object {
		db.drop(old)
		db.Schedule(key, entry)
	}
	return old.Kind, replaced
}

// Overwrite is Put for a value that has nothing to do with the previous one, as in SET. The key need
// not have been looked up.
func (db *DB) Overwrite(key []byte, entry Entry) {
	if db.Passed(db.table.NextDeadline()) {
		db.Peek(key)
	}
	if was, replaced := db.put(key, entry); replaced {
		db.notifyOverwritten(key, was, entry.Kind)
	}
}

// Delete removes a key that the command has looked up, and drops its object.
func (db *DB) Delete(key []byte) { db.drop(db.take(key)) }

// take removes a key and returns its entry, to be put somewhere else.
func (db *DB) take(key []byte) Entry {
	db.cancelAlarm(key)
	entry, _ := db.table.Delete(key)
	return entry
}

func (db *DB) drop(entry Entry) {
	if entry.Object != nil {
		entry.Object.Drop(db.keyspace.chunks)
	}
}

// touch tells those who watch a key or wait for it that it changed.
func (db *DB) touch(key []byte) {
	if len(db.watched) > 0 {
		for w := range db.watched[string(key)] {
			w.touched = true
		}
	}
	db.Wake(key)
	db.keyspace.observer.Touched(key)
}

// replace gives the database other keys all at once.
func (db *DB) replace(next contents) {
	db.keyspace.weigh()
	for key := range db.watched {
		_, before := db.table.Get([]byte(key))
		_, after := next.table.Get([]byte(key))
		if before || after {
			db.touch([]byte(key))
		}
	}
	for _, waited := range db.waited {
		waited.markReady()
	}
	db.contents = next
}

// Losses claims what a survey found lost of a database that has not changed since it was decoded.
func (db *DB) Losses(s *storage.Survey) *table.Losses { return db.table.Losses(s) }
