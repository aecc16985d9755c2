package keyspace

import (
	"math"
	"math/rand/v2"

	"example.org/broker/storage/table"
)

// A key's stamp says how it has been used. It is not stored, and means what the eviction policy needs:
//
//	time of the last use or change, in ticks (32 bits)
//	LFU: the upper 24 bits of that time · a logarithmic counter of uses (8 bits)
//
// The time wraps, so idleness can be told up to four years.
const (
	tick        = 64 // milliseconds
	counterMask = 0xff
	// firstCount gives a new key the time to be used before it looks like the best one to evict.
	firstCount = 5
)

// usage is what decides how the running command stamps its keys.
type usage struct {
	policy  policy
	noTouch bool
}

func (ks *Keyspace) ticks() uint32 { return uint32(uint64(ks.Now) / tick) }

func (ks *Keyspace) noteCreation(ref table.Ref) {
	if ks.policy.order == byFrequency {
		ks.setFrequency(ref, firstCount)
	} else {
		ref.SetStamp(ks.ticks())
	}
}

func (ks *Keyspace) noteUse(ref table.Ref) {
	switch {
	case !ref.Found() || ks.noTouch || ks.policy.order == byChange:
	case ks.policy.order == byFrequency:
		ks.countUse(ref)
	default:
		ref.SetStamp(ks.ticks())
	}
}

func (db *DB) noteChange(key []byte) {
	if db.keyspace.policy.order == byChange {
		db.SetIdle(key, 0)
	}
}

// countUse raises a counter with a chance that falls as it rises.
func (ks *Keyspace) countUse(ref table.Ref) {
	count := ks.frequency(ref)
	if count < counterMask && rand.Int64N(max(count-firstCount, 0)*ks.config.LFULogFactor+1) == 0 {
		count++
	}
	ks.setFrequency(ref, count)
}

func (ks *Keyspace) setFrequency(ref table.Ref, count int64) {
	ref.SetStamp(ks.ticks()&^counterMask | uint32(count))
}

// frequency is a key's counter, less one for every lfu-decay-time in which it was not used.
func (ks *Keyspace) frequency(ref table.Ref) int64 {
	const minute = 60_000
	stamp := ref.Stamp()
	count := int64(stamp & counterMask)
	if period := ks.config.LFUDecayTime * minute; period > 0 {
		count -= ks.since(stamp&^counterMask) / period
	}
	return max(count, 0)
}

// since is the milliseconds from a stamp's time until now, or 0 if the clock was set back.
func (ks *Keyspace) since(stamp uint32) int64 { return int64(max(int32(ks.ticks()-stamp), 0)) * tick }

func (ks *Keyspace) idleSeconds(ref table.Ref) int64 { return ks.since(ks.lastUse(ref)) / 1000 }

func (ks *Keyspace) lastUse(ref table.Ref) uint32 {
	if ks.policy.order == byFrequency {
		return ref.Stamp() &^ counterMask
	}
	return ref.Stamp()
}

// SetIdle makes a key look as if it had last been used some seconds ago. It does nothing under an LFU
// policy.
func (db *DB) SetIdle(key []byte, seconds int64) {
	const longest = math.MaxInt32 / 2 * tick / 1000
	if ref := db.table.Find(key); ref.Found() && db.keyspace.policy.order != byFrequency {
		ref.SetStamp(db.keyspace.ticks() - uint32((min(seconds, longest)*1000+tick-1)/tick))
	}
}

// SetFrequency sets a key's LFU counter, from 0 to 255. It does nothing under another policy.
func (db *DB) SetFrequency(key []byte, counter int64) {
	if ref := db.table.Find(key); ref.Found() && db.keyspace.policy.order == byFrequency {
		db.keyspace.setFrequency(ref, counter)
	}
}
