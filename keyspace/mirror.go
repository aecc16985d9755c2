package keyspace

// Mirror hears of every change as it is made, in order to repeat it on another server.
type Mirror interface {
	// Editing precedes any change to an object, and follows its being put at a key.
	Editing(db *DB, key []byte, object Object)
	// Recorded is given each record that goes into the journal.
	Recorded(db *DB, words [][]byte)
	// Ran follows each command.
	Ran()
}

// SetMirror replaces the mirror, which may be nil. It must be called between commands.
func (ks *Keyspace) SetMirror(m Mirror) { ks.journal.mirror = m }

// Stored looks a key up as it is, overdue or not, and changes nothing.
func (db *DB) Stored(key []byte) (Entry, bool) { return db.table.Get(key) }

func (db *DB) editing(key []byte, object Object) {
	if m := db.keyspace.journal.mirror; m != nil {
		m.Editing(db, key, object)
	}
}

// Sibling returns the database that a command has named, and found valid.
func (db *DB) Sibling(index []byte) *DB {
	sibling, _ := db.keyspace.ParseDB(index)
	return sibling
}
