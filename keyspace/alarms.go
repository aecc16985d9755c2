package keyspace

import "example.org/broker/internal/resp"

// A database's alarms are a table of the keys whose objects have timed work, by deadline. It is not
// stored, but built again from the objects.

// Schedule must follow a change that may have made the Type.Alarm of a key's object earlier. Put does
// so by itself.
func (db *DB) Schedule(key []byte, entry Entry) {
	var at int64
	if alarm := db.keyspace.types[entry.Kind].Alarm; alarm != nil && entry.Object != nil {
		at = alarm(entry.Object)
	}
	if at != 0 {
		db.alarms.Put(key, Entry{Deadline: at})
	} else {
		db.cancelAlarm(key)
	}
}

// WithExpiringFields is the number of hashes in which a field has a deadline. No other type has alarms.
func (db *DB) WithExpiringFields() int { return db.alarms.Len() }

func (db *DB) cancelAlarm(key []byte) {
	if db.alarms.Len() > 0 {
		db.alarms.Delete(key)
	}
}

// ring has the object at a key do some of its timed work.
func (db *DB) ring(key []byte) {
	if entry, found := db.Peek(key); found && db.keyspace.types[entry.Kind].Ring != nil {
		db.keyspace.types[entry.Kind].Ring(&Call{DB: db, Reply: &resp.Writer{}}, key)
	}
	entry, _ := db.Peek(key)
	db.Schedule(key, entry)
}
