package storage

import (
	"errors"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// reclaimer gets the space of deleted chunks back, which Badger does not do by itself. It collects
// only those value logs that a compaction has seen to be dead, and compacts only after a memtable has
// filled. So the reclaimer fills one, waits for the compaction, and has the logs collected one by one.
type reclaimer struct {
	db      *chunkDB
	garbage int64 // bytes deleted since the last push
	pushed  bool  // a compaction was provoked, and logs may be ready for collection
	settled int   // times in a row that no compaction was outstanding
}

const (
	// reclaimFrom is the garbage that is worth a compaction.
	reclaimFrom = valueLogSize / 2
	// deadShare is how much of a value log must be garbage before the rest is moved.
	deadShare = 0.5
	// compactionPoll is how often Badger looks for something to compact.
	compactionPoll = 50 * time.Millisecond
)

// step does a bounded piece of work. If there is more, it says when.
func (r *reclaimer) step() (more bool, after time.Duration, err error) {
	if !r.pushed {
		if r.garbage < reclaimFrom {
			return false, 0, nil
		}
		r.garbage, r.pushed, r.settled = 0, true, 0
		return true, compactionPoll, r.fillMemTable()
	}
	// The memtable is flushed in the background, so an empty first level proves little at first sight.
	if r.settled++; r.db.db.Levels()[0].NumTables > 0 {
		r.settled = 0
	}
	err = r.db.db.RunValueLogGC(deadShare)
	if !errors.Is(err, badger.ErrNoRewrite) {
		return true, 0, errors.Join(err, r.db.log.failure())
	}
	r.pushed = r.settled < 20
	return true, compactionPoll, nil
}

// fillMemTable deletes long keys that never existed. They vanish in the compaction that they cause.
func (r *reclaimer) fillMemTable() error {
	const keySize = 16 << 10
	keys := make([][]byte, (memTableSize+memTableSize/4)/keySize)
	for i := range keys {
		keys[i] = make([]byte, keySize)
		keys[i][0], keys[i][1] = 'x', byte(i)
	}
	return r.db.deleteKeys(keys)
}
