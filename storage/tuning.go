package storage

import (
	"math/bits"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"example.org/broker/internal/host"
	"example.org/broker/storage/disk"
)

const memTableSize = 2 << 20

// sizes are those that depend on the filesystem, so that they suit 256 MB as well as 10 TB.
type sizes struct {
	valueLog    int64
	journalFile int64
	// working is the room for the checkpoints that a backlog needs while it drains.
	working int64
}

// sizesFor takes a filesystem's capacity, and how many files the process can have open and mapped. Badger
// keeps every value log so, and a third of those files must be enough to fill the filesystem.
func sizesFor(capacity, files int64) sizes {
	valueLog := max(between(capacity/32, 8<<20, 64<<20), 2*capacity/max(files/3, 1))
	return sizes{
		valueLog:    between(valueLog, 8<<20, 1<<30),
		journalFile: between(capacity/128, 1<<20, defaultJournalFileSize),
		working:     between(capacity/32, 8<<20, 128<<20),
	}
}

// between rounds down to a power of two within the bounds.
func between(n, least, most int64) int64 {
	return 1 << (bits.Len64(uint64(min(max(n, least), most))) - 1)
}

func sizesAt(dir string) sizes {
	space, err := disk.SpaceAt(dir)
	if err != nil { // whatever is done there next will say why
		space.Capacity = 64 << 30
	}
	return sizesFor(space.Capacity, min(host.FileLimit(), host.MapLimit()))
}

// badgerOptions put chunks into the value log, so that the tree holds only short keys. Space does not
// wait for compactions (reclaim.go), so the tree has Badger's usual levels. Tables are of one size on
// all of them, which bounds the memory, the room and the time of a compaction.
func badgerOptions(dir string, log badger.Logger) badger.Options {
	o := badger.DefaultOptions(dir).
		WithLogger(log).
		WithSyncWrites(true).
		WithValueThreshold(32).
		WithValueLogFileSize(sizesAt(dir).valueLog).
		WithMemTableSize(memTableSize).
		WithNumMemtables(2).
		WithNumLevelZeroTables(2).
		WithNumCompactors(2).
		WithChecksumVerificationMode(options.OnBlockRead). // or a compaction copies damage under a fresh checksum
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithDetectConflicts(false).
		WithMetricsEnabled(false)
	o.TableSizeMultiplier = 1
	return o
}
