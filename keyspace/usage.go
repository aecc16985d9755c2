package keyspace

import (
	"bytes"
	"math/rand/v2"

	"example.org/broker/storage/table"
)

// A key's stamp says how it has been used. It is not stored, and has the form that the eviction policy
// needed when it was made:
//
//	LFU:    upper bits of the time of the last use (23) · a logarithmic count of uses (8) · 1
//	others: time of the last use, or under LRM of the last change, in ticks (31)          · 0
//
// The time wraps, so idleness can be told up to two years.
const (
	tick = 64 // milliseconds

	counted   = 1
	maxCount  = 0xff
	countBits = maxCount<<1 | counted
	// firstCount gives a new key the time to be used before it looks like the best one to evict.
	firstCount = 5
)

// usage is what decides how the running command stamps its keys.
type usage struct {
	policy  evictionPolicy
	noTouch bool
	// countedKey is the last key whose use it counted. Looking a key up and then putting it is one use.
	countedKey []byte
}

func stampAt(unixMilli int64) uint32 { return uint32(uint64(unixMilli)/tick) << 1 }

func (ks *Keyspace) noteCreation(ref table.Ref) {
	if ks.policy.order == byFrequency {
		ks.setFrequency(ref, firstCount)
	} else {
		ref.SetStamp(stampAt(ks.Now))
	}
}

func (ks *Keyspace) noteUse(ref table.Ref) {
	switch {
	case !ref.Found() || ks.noTouch || ks.policy.order == byChange:
	case ks.policy.order == byFrequency:
		ks.countUse(ref)
	default:
		ref.SetStamp(stampAt(ks.Now))
	}
}

func (db *DB) noteChange(key []byte) {
	if db.keyspace.policy.order == byChange {
		db.SetIdle(key, 0)
	}
}

// countUse raises a counter with a chance that falls as it rises.
func (ks *Keyspace) countUse(ref table.Ref) {
	if ks.countedKey != nil && bytes.Equal(ks.countedKey, ref.Key()) {
		return
	}
	ks.countedKey = ref.Key()
	count := ks.frequency(ref)
	if count < maxCount && rand.Int64N(max(count-firstCount, 0)*ks.config.LFULogFactor+1) == 0 {
		count++
	}
	ks.setFrequency(ref, count)
}

func (ks *Keyspace) setFrequency(ref table.Ref, count int64) {
	ref.SetStamp(stampAt(ks.Now)&^countBits | uint32(count)<<1 | counted)
}

// frequency is a key's count, less one for every lfu-decay-time in which it was not used.
func (ks *Keyspace) frequency(ref table.Ref) int64 {
	const minute = 60_000
	count := int64(firstCount)
	if stamp := ref.Stamp(); stamp&counted != 0 {
		count = int64(stamp >> 1 & maxCount)
	}
	if period := ks.config.LFUDecayTime * minute; period > 0 {
		count -= ks.idle(ref) / period
	}
	return max(count, 0)
}

// idle is the milliseconds since a key's stamp was made, or 0 if the clock was set back.
func (ks *Keyspace) idle(ref table.Ref) int64 {
	stamp := ref.Stamp()
	if stamp&counted != 0 {
		stamp &^= countBits
	}
	return int64(max(int32(stampAt(ks.Now)-stamp), 0)>>1) * tick
}

// SetIdle makes a key look as if it had last been used some seconds ago. It does nothing under an LFU
// policy.
func (db *DB) SetIdle(key []byte, seconds int64) {
	const year = 365 * 24 * 3600
	if ref := db.table.Find(key); ref.Found() && db.keyspace.policy.order != byFrequency {
		ref.SetStamp(stampAt(db.keyspace.Now - (min(seconds, year)*1000+tick-1)/tick*tick))
	}
}

// SetFrequency sets a key's LFU counter, from 0 to 255. It does nothing under another policy.
func (db *DB) SetFrequency(key []byte, counter int64) {
	if ref := db.table.Find(key); ref.Found() && db.keyspace.policy.order == byFrequency {
		db.keyspace.setFrequency(ref, counter)
	}
}
