package keyspace

import (
	"math"

	"example.org/broker/internal/config"
)

var wordDel = []byte("DEL")

// Passed reports whether something with this deadline, which is 0 for none, is to expire now. During
// a replay nothing is.
func (db *DB) Passed(deadline int64) bool {
	return deadline != 0 && deadline < db.keyspace.Now && !db.keyspace.journal.replaying && !db.keyspace.obeying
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
	if ks.review.due() {
		return ks.Now
	}
	for i := range ks.dbs {
		expiry := ks.dbs[i].table.NextDeadline()
		if expiry != 0 && expiry < math.MaxInt64 {
			expiry++ // a key lives through the millisecond of its deadline
		}
		at = Earlier(at, Earlier(expiry, ks.dbs[i].nextAlarm()))
	}
	return at
}

// ExpireSome deletes overdue keys for a fraction of a millisecond at most, and rings alarms.
func (ks *Keyspace) ExpireSome() {
	const pageCost, effort = 4, 1024 // in deleted keys

	ks.reviewSome()
	for i := range ks.dbs {
		db := &ks.dbs[i]
		for spent := 0; spent < effort && db.Passed(db.table.NextDeadline()); spent += pageCost {
			for _, key := range db.table.Overdue(ks.Now) {
				db.expire(key)
				spent++
			}
		}
		db.ringSome()
	}
}

// Earlier returns the earlier of two times, where 0 is never.
func Earlier(a, b int64) int64 {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
