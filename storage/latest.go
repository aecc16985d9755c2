package storage

import (
	"sync"

	"github.com/dgraph-io/badger/v4"
)

// latest is a read transaction as of the last commit, which all readers of chunks share. To begin one of their
// own they would have to wait for any commit that is under way, and so for a whole parcel to be synced.
type latest struct {
	mu  sync.Mutex
	txn *sharedTxn
}

// sharedTxn ends with its last user. Being the latest counts as one.
type sharedTxn struct {
	*badger.Txn
	users int // guarded by latest.mu
}

func (t *sharedTxn) leave() {
	if t.users--; t.users == 0 {
		t.Discard()
	}
}

func (l *latest) view(read func(*badger.Txn) error) error {
	l.mu.Lock()
	txn := l.txn
	txn.users++
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		txn.leave()
	}()
	return read(txn.Txn)
}

// renew must follow each commit, before the next begins. The old transaction ends first, so that Badger can
// count its version as read even if the new one has the same.
func (l *latest) renew(db *badger.DB) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.txn != nil {
		l.txn.leave()
	}
	l.txn = &sharedTxn{Txn: db.NewTransaction(false), users: 1}
}
