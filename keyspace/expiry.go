package keyspace

import "example.org/broker/internal/config"

var wordDel = []byte("DEL")

func (db *DB) overdue(entry Entry) bool {
	return entry.Deadline != 0 && entry.Deadline < db.keyspace.Now && !db.keyspace.journal.replaying
}

// expire deletes an overdue key. That is recorded at once, ahead of the command that came upon it.
func (db *DB) expire(key []byte) {
	db.Delete(key)
	db.record(wordDel, key)
	db.keyspace.Stats.Expired++
	db.touch(key)
	db.Notify(key, config.EventExpired, "expired")
}

// NextExpiry returns the Unix time in milliseconds at which ExpireSome has work, or 0 for never.
func (ks *Keyspace) NextExpiry() (at int64) {
	for i := range ks.dbs {
		if deadline := ks.dbs[i].table.NextDeadline(); deadline != 0 && (at == 0 || deadline < at) {
			at = deadline
		}
	}
	if at != 0 && at+1 > at {
		at++ // a key lives through the millisecond of its deadline
	}
	return at
}

// ExpireSome deletes overdue keys, for a fraction of a millisecond at most.
func (ks *Keyspace) ExpireSome() {
	const pageCost, effort = 4, 1024 // in deleted keys

	for i := range ks.dbs {
		db := &ks.dbs[i]
		for spent := 0; spent < effort && db.overdue(Entry{Deadline: db.table.NextDeadline()}); spent += pageCost {
			for _, key := range db.table.Overdue(ks.Now) {
				db.expire(key)
				spent++
			}
		}
	}
}
