package storage

import (
	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

const (
	memTableSize = 2 << 20
	valueLogSize = 64 << 20
)

func badgerOptions(dir string, log badger.Logger) badger.Options {
	// Chunks go to the value log, so the tree holds only short keys. It has one level below the first,
	// where every deletion meets its value at once: only that tells Badger which logs it can collect.
	return badger.DefaultOptions(dir).
		WithLogger(log).
		WithSyncWrites(true).
		WithValueThreshold(32).
		WithValueLogFileSize(valueLogSize).
		WithMemTableSize(memTableSize).
		WithNumMemtables(2).
		WithNumLevelZeroTables(1).
		WithBaseLevelSize(1 << 40).
		WithNumCompactors(2).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithDetectConflicts(false).
		WithMetricsEnabled(false)
}
