package keyspace

import (
	"cmp"
	"math"
	"math/rand/v2"

	"example.org/broker/internal/config"
	"example.org/broker/storage/table"
)

// evictionPolicy is which keys may be evicted, and which of them first.
type evictionPolicy struct {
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

var policies = map[string]evictionPolicy{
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

// How many keys may be evicted at a time: in the background, and ahead of a command.
const (
	backgroundEvictions = 256
	urgentEvictions     = 4096
)

// pressure is how the keyspace stands to maxmemory. It can be far above, after a huge write or when the
// limit was lowered. It then comes down in slices, and commands only make up for what was added since
// the last one.
type pressure struct {
	reached   int64 // the Memory after the last slice, if more are due
	overSince int64 // in Unix milliseconds, or 0 while within the limit
}

// MakeRoom evicts keys ahead of a command that may need memory, and reports false if the command must be
// refused. There must be a maxmemory.
func (ks *Keyspace) MakeRoom() bool {
	_, stuck := ks.evictDownTo(max(ks.config.MaxMemory, ks.reached), urgentEvictions)
	return !stuck
}

// EvictSome evicts keys for a fraction of a millisecond at most, and reports whether more are due. It
// must be called between commands, and regularly even without a maxmemory.
func (ks *Keyspace) EvictSome() (more bool) {
	limit := cmp.Or(ks.config.MaxMemory, math.MaxInt64)
	memory, stuck := ks.evictDownTo(limit, backgroundEvictions)
	over := memory > limit
	if ks.reached = 0; over && !stuck {
		ks.reached = memory
	}
	if over {
		ks.overSince = cmp.Or(ks.overSince, ks.Now)
	} else {
		ks.Stats.overLimit, _ = ks.TimeOverLimit()
		ks.overSince = 0
	}
	return over && !stuck
}

// TimeOverLimit is the milliseconds for which Memory was above maxmemory: in all, and up to now.
func (ks *Keyspace) TimeOverLimit() (total, current int64) {
	if ks.overSince != 0 {
		current = max(ks.Now-ks.overSince, 0)
	}
	return ks.Stats.overLimit + current, current
}

// evictDownTo returns the Memory that is left, and whether the policy has no more keys to give.
func (ks *Keyspace) evictDownTo(target int64, evictions int) (memory int64, stuck bool) {
	for memory = ks.Memory(); memory > target && evictions > 0; memory = ks.Memory() {
		if evictions--; !ks.evict() {
			return memory, true
		}
	}
	return memory, false
}

// evict deletes the key that the policy can best spare, and reports false if it allows none.
func (ks *Keyspace) evict() bool {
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
		return -ks.frequency(ref)<<40 + ks.idle(ref) // of equals, the longest unused
	case byDeadline:
		return math.MaxInt64 - ref.Deadline()
	case byChance:
		return rand.Int64()
	default:
		return ks.idle(ref)
	}
}
