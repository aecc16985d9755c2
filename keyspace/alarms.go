package keyspace

import (
	"bytes"
	"time"
)

// A database's alarms are a table of the keys whose objects have timed work, by deadline. It is not
// stored, but built again from the objects. An alarm may be early, but never late.

// Alarms keep the loop from its clients for leastRinging at a time. While they are behind, they take as long
// as the clients just did, up to mostRinging: or busy producers could delay jobs faster than they come due.
const (
	leastRinging = 500 * time.Microsecond
	mostRinging  = 4 * time.Millisecond
)

// Schedule must follow a change that may have made the Type.Alarm of a key's object earlier. Put does
// so by itself.
func (db *DB) Schedule(key []byte, entry Entry) { db.schedule(key, entry, 0) }

func (db *DB) schedule(key []byte, entry Entry, notBefore int64) (at int64) {
	if alarm := db.keyspace.types[entry.Kind].Alarm; alarm != nil && entry.Object != nil {
		at = alarm(entry.Object)
	} else if alarm := db.keyspace.types[entry.Kind].AlarmByPolicy; alarm != nil && entry.Object != nil {
		at = alarm(db, key, entry.Object)
	}
	if at != 0 {
		db.setAlarm(key, entry.Kind, max(at, notBefore))
	} else {
		db.cancelAlarm(key)
	}
	return at
}

// Expect is a cheaper Schedule, for a key whose object now has work at the given time.
func (db *DB) Expect(key []byte, kind Kind, at int64) {
	if set := db.alarms.Find(key).Deadline(); set == 0 || at < set {
		db.setAlarm(key, kind, at)
	}
}

// WithExpiringFields is the number of hashes in which a field has a deadline.
func (db *DB) WithExpiringFields() int { return db.alarmsOf[Hash] }

func (db *DB) setAlarm(key []byte, kind Kind, at int64) {
	if old, replaced := db.alarms.Put(key, Entry{Kind: kind, Deadline: at}); replaced {
		db.alarmsOf[old.Kind]--
	}
	db.alarmsOf[kind]++
}

func (db *DB) cancelAlarm(key []byte) {
	if db.alarms.Len() == 0 {
		return
	}
	if old, found := db.alarms.Delete(key); found {
		db.alarmsOf[old.Kind]--
	}
}

// nextAlarm returns a time before which no alarm is due, or 0 if there is none.
func (db *DB) nextAlarm() int64 {
	if db.alarms.Len() == 0 {
		return 0
	}
	return db.alarms.NextDeadline()
}

// ringSome rings the alarms that are due, the earliest first.
func (db *DB) ringSome() {
	ks := db.keyspace
	if at := db.nextAlarm(); at == 0 || at > ks.Now {
		return
	}
	start, budget := time.Now(), leastRinging
	if !db.behindSince.IsZero() {
		budget = min(max(start.Sub(db.behindSince), leastRinging), mostRinging)
	}
	db.behindSince = time.Time{}
	for alarm := db.alarms.Soonest(); alarm.Found() && alarm.Deadline() <= ks.Now; alarm = db.alarms.Soonest() {
		entry, _ := alarm.Entry()
		if done := db.ring(bytes.Clone(alarm.Key())); !done && entry.Kind == Hash {
			break // its overdue fields are hidden already, so there is no hurry
		}
		if now := time.Now(); now.Sub(start) >= budget {
			db.behindSince = now
			break
		}
	}
	ks.weigh()
}

// ring has the object at a key do some of its timed work, and reports whether that was all. If not, other
// keys go first.
func (db *DB) ring(key []byte) (done bool) {
	notBefore := db.keyspace.Now
	if entry, found := db.Peek(key); found && db.keyspace.types[entry.Kind].Ring != nil {
		notBefore += db.tryRing(db.keyspace.types[entry.Kind].Ring, key)
	}
	entry, _ := db.Peek(key)
	at := db.schedule(key, entry, notBefore)
	return at == 0 || at > db.keyspace.Now
}
