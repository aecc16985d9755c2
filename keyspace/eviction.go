package keyspace

import (
	"math"
	"math/rand/v2"

	"example.org/broker/internal/config"
	"example.org/broker/storage/table"
)

// policy is which keys may be evicted, and which of them first.
type policy struct {
	order    order
	volatile bool // only those with a deadline
}

type order uint8

const (
	never order = iota
	byUse
	byChange
	byFrequency
	byDeadline
	byChance
)

var policies = map[string]policy{
	"noeviction":      {order: never},
	"allkeys-lru":     {order: byUse},
	"allkeys-lrm":     {order: byChange},
	"allkeys-lfu":     {order: byFrequency},
	"allkeys-random":  {order: byChance},
	"volatile-lru":    {order: byUse, volatile: true},
	"volatile-lrm":    {order: byChange, volatile: true},
	"volatile-lfu":    {order: byFrequency, volatile: true},
	"volatile-random": {order: byChance, volatile: true},
	"volatile-ttl":    {order: byDeadline, volatile: true},
}

// sampleFactor multiplies maxmemory-samples. It makes up for the candidates that Redis remembers from
// one eviction to the next.
const sampleFactor = 3

// Evict deletes the key that the policy can best spare, and reports false if it allows none. It must
// be called between commands.
func (ks *Keyspace) Evict() bool {
	if ks.policy.order == never {
		return false
	}
	var best struct {
		db    *DB
		ref   table.Ref
		score int64
	}
	for i := range ks.dbs {
		db := &ks.dbs[i]
		db.offer(func(ref table.Ref) {
			if score := ks.spareness(ref); best.db == nil || score > best.score {
				best.db, best.ref, best.score = db, ref, score
			}
		})
	}
	if best.db == nil {
		return false
	}
	if key := best.ref.Key(); best.db.unlessOverdue(key, best.ref).Found() {
		ks.Stats.Evicted++
		best.db.remove(key, config.EventEvicted, "evicted")
	}
	return true
}

// offer visits the database's candidates for eviction.
func (db *DB) offer(visit func(table.Ref)) {
	policy, count := db.keyspace.policy, int(db.keyspace.config.MaxMemorySamples)*sampleFactor
	switch {
	case db.Len() == 0:
	case policy.order == byDeadline:
		if ref := db.table.Soonest(); ref.Found() {
			visit(ref)
		}
	case policy.volatile:
		db.table.SampleWithDeadline(count, visit)
	default:
		db.table.Sample(count, visit)
	}
}

// spareness is highest for the key that should go first.
func (ks *Keyspace) spareness(ref table.Ref) int64 {
	switch ks.policy.order {
	case byFrequency:
		return -ks.frequency(ref)<<40 + ks.since(ref.Stamp()&^counterMask) // of equals, the longest unused
	case byDeadline:
		return math.MaxInt64 - ref.Deadline()
	case byChance:
		return rand.Int64()
	default:
		return ks.since(ref.Stamp())
	}
}
