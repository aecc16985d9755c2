package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
)

// snapshotCache is the memory for the evictable chunks that a snapshot's reader has loaded.
const snapshotCache = 4 << 20

// Snapshot is a checkpoint that stays readable while the store goes on. One goroutine at a time may use
// it, whichever that is. The space of what is deleted meanwhile comes back only after Close.
type Snapshot struct {
	manifest manifest
	path     string
	db       *chunkDB
	txn      *badger.Txn
	listed   *Inventory
}

type snapshotRequest struct {
	began func()
	done  func(*Snapshot)
}

// RequestSnapshot has a checkpoint begin as soon as none is running. began is called at the moment
// between two batches that the snapshot will show, and done once it is complete. Both are called by the
// goroutine that uses the store, and neither if the store fails or closes first.
func (s *Store) RequestSnapshot(began func(), done func(*Snapshot)) {
	s.snapshots, s.requested = append(s.snapshots, snapshotRequest{began, done}), true
}

// pin must be called before the checkpoint after the last complete one can begin.
func (s *Store) pin() *Snapshot {
	return &Snapshot{manifest: s.manifest, path: s.chunks.path, db: s.db, txn: s.db.db.NewTransaction(false)}
}

// Root returns what State.Encode wrote. The nodes that are decoded from it must not be changed. Like
// every load it may panic with a *DamageError, as it also does once the store is closed or has adopted
// other data; IsRevoked tells which.
func (sn *Snapshot) Root() *Decoder { return sn.root(sn.read) }

func (sn *Snapshot) root(read func(id uint64) ([]byte, error)) *Decoder {
	chunks := &Chunks{path: sn.path, read: read, nextID: sn.manifest.NextChunk}
	chunks.cache.budget, chunks.cache.writtenBelow = snapshotCache, sn.manifest.NextChunk
	return chunks.Load(&rootNode{Chunk: Chunk{id: sn.manifest.Root}})
}

// IsRevoked reports whether reading a snapshot failed only because its store has let go of the data.
func IsRevoked(err error) bool { return errors.Is(err, errClosed) }

// Close releases the checkpoint.
func (sn *Snapshot) Close() {
	_ = sn.db.view(sn.txn, func(txn *badger.Txn) error { // a closed database has released it
		txn.Discard()
		return nil
	})
}

func (sn *Snapshot) read(id uint64) ([]byte, error) { return sn.db.readAt(sn.txn, id) }

// ErrUnrecovered says that a directory's journal has writes that its checkpoint lacks. Recovering them
// will not change its format.
var ErrUnrecovered = errors.New("the broker did not stop cleanly")

// ReadStopped lends the checkpoint of a directory that was closed, without loading its data. The
// directory stays locked meanwhile, and keeps its format.
func ReadStopped(dir string, read func(*Snapshot) error) error {
	if _, err := os.Stat(filepath.Join(dir, manifestName)); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s has no data of a broker", dir)
	}
	s, err := Open(Options{Dir: dir}, Settings{})
	if err != nil {
		return err
	}
	switch m := &s.manifest; {
	case m.Closed && m.Root != 0:
		snapshot := s.pin()
		err = read(snapshot)
		snapshot.Close()
	case m.Format < Format:
		err = fmt.Errorf("the broker of %s did not stop cleanly, and to recover its data here would upgrade it from format %d: "+
			"start and stop that broker first, or have broker repair make a copy", dir, m.Format)
	default:
		err = ErrUnrecovered
	}
	return errors.Join(err, s.db.close(), s.lock.Close())
}
