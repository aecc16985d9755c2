package storage

import (
	"errors"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/disk"
)

// betweenLogAndIndex is what Badger logs once a write's values are in the value log, and before its index names them.
const betweenLogAndIndex = "Writing to memtable"

var errLogNotSynced = errors.New("this version of Badger does not say when to sync a value log")

// logSyncer is a logger that syncs the value logs in Badger's place, at the same point of each write.
//
// Badger syncs pages that are still mapped. The kernel then interrupts the loop's core once for every 4 KB, to
// write-protect it there too. Dropping them from the mapping first takes one interrupt for all, and gives a tenth
// more throughput during checkpoints (`broker bench compare set-get`).
type logSyncer struct {
	badger.Logger
	internals atomic.Pointer[internals] // nil until Badger is open
	writes    atomic.Uint64             // that it has synced
	next      uint32                    // the log in which the next one begins
}

// begin must precede the first write.
func (s *logSyncer) begin(in *internals) {
	s.next, *in.syncsLogs = in.activeLog(), false
	s.internals.Store(in)
}

func (s *logSyncer) Debugf(format string, args ...any) {
	if format == betweenLogAndIndex {
		s.sync(s.internals.Load())
	} else {
		s.Logger.Debugf(format, args...)
	}
}

// sync runs on Badger's writing goroutine, so nothing remaps the logs meanwhile.
func (s *logSyncer) sync(in *internals) {
	active := in.activeLog()
	for number := s.next; number <= active; number++ {
		log := in.valueLog(number)
		disk.DropPages(log.Data)
		if err := log.Sync(); err != nil {
			s.Errorf("cannot sync %s: %v", log.Fd.Name(), err)
		} else {
			s.Infof("synced value log %d", number)
		}
	}
	s.next = active
	s.writes.Add(1)
}

// commit fails unless the transaction's values were synced. It must have a change.
func (s *logSyncer) commit(txn *badger.Txn) error {
	before := s.writes.Load()
	err := txn.Commit()
	if err == nil && s.writes.Load() == before {
		return errLogNotSynced
	}
	return err
}
