package keyspace

import "github.com/zeebo/xxh3"

// Tally counts what has happened to a queue since the server started. It is not stored.
type Tally struct {
	Pushed                    uint64
	Redelivered, DeadLettered uint32
}

// tallies keeps the counts of queues that ran empty, and so have no key, until their next job. A healthy
// queue does that all the time. A name that shares its place with another starts again from zero.
type tallies [1 << 12]struct {
	name uint64
	Tally
}

// KeepTally holds on to the counts of a key that is about to be deleted.
func (db *DB) KeepTally(key []byte, tally Tally) {
	if db.tallies == nil {
		db.tallies = new(tallies)
	}
	name := xxh3.Hash(key)
	place := &db.tallies[name%uint64(len(db.tallies))]
	place.name, place.Tally = name, tally
}

// KeptTally returns what KeepTally was given, or zeros. With take, it is forgotten.
func (db *DB) KeptTally(key []byte, take bool) (tally Tally) {
	if db.tallies == nil {
		return tally
	}
	name := xxh3.Hash(key)
	if place := &db.tallies[name%uint64(len(db.tallies))]; place.name == name {
		if tally = place.Tally; take {
			place.Tally = Tally{}
		}
	}
	return tally
}
