package keyspace

import (
	"example.org/broker/internal/config"
	"example.org/broker/storage/table"
)

// DB is one database. Its lookups never return a key that has expired.
type DB struct {
	keyspace *Keyspace
	index    int
	contents
	watched map[string]map[*Watcher]struct{}
	waited  map[string]*waitedKey
}

// contents is the part of a database that SWAPDB exchanges.
type contents struct{ table, alarms *table.Table }

func (ks *Keyspace) emptyContents() contents {
	return contents{table.New(ks.chunks), table.New(ks.chunks)}
}

// Index is the number by which SELECT chooses the database.
func (db *DB) Index() int { return db.index }

// Len is the number of keys.
func (db *DB) Len() int { return db.table.Len() }

// Expiring is the number of keys that have a deadline.
func (db *DB) Expiring() int { return db.table.WithDeadline() }

// Peek looks a key up without counting a hit or a miss. The entry must not be changed.
func (db *DB) Peek(key []byte) (Entry, bool) {
	entry, found := db.table.Get(key)
	if db.Passed(entry.Deadline) {
		db.expire(key)
		return Entry{}, false
	}
	return entry, found
}

// Read is Peek on behalf of a client that wants to read the value.
func (db *DB) Read(key []byte) (Entry, bool) {
	entry, found := db.Peek(key)
	if found {
		db.keyspace.Stats.Hits++
	} else {
		db.keyspace.Stats.Misses++
		db.Notify(key, config.EventMiss, "keymiss")
	}
	return entry, found
}

// Edit looks a key up for a command that may go on to change its object, or its packed value in place.
func (db *DB) Edit(key []byte) (Entry, bool) {
	entry, found := db.table.Edit(key)
	if db.Passed(entry.Deadline) {
		db.expire(key)
		return Entry{}, false
	}
	return entry, found
}

// Put adds or updates a key that the command has looked up. An object that it displaces is dropped.
func (db *DB) Put(key []byte, entry Entry) {
	old, replaced := db.table.Put(key, entry)
	switch {
	case !replaced:
		db.Notify(key, config.EventNew, "new")
	case old.Object != entry.Object:
		db.drop(old)
	}
	if entry.Object != old.Object {
		db.Schedule(key, entry)
	}
}

// Overwrite is Put for a value that has nothing to do with the previous one, as in SET. The key need
// not have been looked up.
func (db *DB) Overwrite(key []byte, entry Entry) {
	old, replaced := db.Peek(key)
	db.Put(key, entry)
	if replaced {
		db.notifyOverwritten(key, old.Kind, entry.Kind)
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
