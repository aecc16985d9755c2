package keyspace

import "example.org/broker/internal/config"

var wordDel = []byte("DEL")

// Passed reports whether something with this deadline, which is 0 for none, is to expire now. During
// a replay nothing is.
func (db *DB) Passed(deadline int64) bool {
	return deadline != 0 && deadline < db.keyspace.Now && !db.keyspace.journal.replaying
}

// Paused reports whether what is overdue must be hidden, and not deleted.
func (db *DB) Paused() bool { return db.keyspace.Paused }

// expire deletes an overdue key.
func (db *DB) expire(key []byte) {
	if db.keyspace.Paused {
		return
	}
	db.keyspace.Stats.Expired++
	db.remove(key, config.EventExpired, "expired")
}

// remove deletes a key that no command asked to. That is recorded at once, ahead of the command that
// came upon it.
func (db *DB) remove(key []byte, class config.Events, event string) {
	db.Delete(key)
	db.Record(wordDel, key)
	db.touch(key)
	db.Notify(key, class, event)
}

// NextExpiry returns the Unix time in milliseconds at which ExpireSome has work, or 0 for never.
func (ks *Keyspace) NextExpiry() (at int64) {
	for i := range ks.dbs {
		for _, deadline := range [...]int64{ks.dbs[i].table.NextDeadline(), ks.dbs[i].alarms.NextDeadline()} {
			if deadline != 0 && (at == 0 || deadline < at) {
				at = deadline
			}
		}
	}
	if at != 0 && at+1 > at {
		at++ // a key lives through the millisecond of its deadline
	}
	return at
}

// ExpireSome deletes overdue keys and rings alarms, for a fraction of a millisecond at most.
func (ks *Keyspace) ExpireSome() {
	const pageCost, effort = 4, 1024 // in deleted keys

	for i := range ks.dbs {
		db := &ks.dbs[i]
		for spent := 0; spent < effort && db.Passed(db.table.NextDeadline()); spent += pageCost {
			for _, key := range db.table.Overdue(ks.Now) {
				db.expire(key)
				spent++
			}
		}
		if db.Passed(db.alarms.NextDeadline()) {
			for _, key := range db.alarms.Overdue(ks.Now) {
				db.ring(key)
			}
			ks.weigh()
		}
	}
}
