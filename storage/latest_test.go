package storage

import (
	"errors"
	"testing"

	"github.com/dgraph-io/badger/v4"
)

func TestAReaderKeepsTheSharedTransactionThroughCommits(t *testing.T) {
	y := newYard(t, 1000)
	old := y.store(1)[0]
	var outlived *badger.Txn
	must(t, y.latest.view(func(txn *badger.Txn) error {
		outlived = txn
		must(t, y.remove([]uint64{old}))
		added := y.store(1)[0]
		if _, err := y.readChunk(txn, added); !errors.Is(err, badger.ErrKeyNotFound) {
			t.Errorf("a reader sees what was written after it began: %v", err)
		}
		if _, err := y.readAt(nil, added); err != nil {
			t.Errorf("the next reader does not see the last commit: %v", err)
		}
		_, err := y.readChunk(txn, old)
		return err
	}))
	if _, err := y.readChunk(outlived, old); !errors.Is(err, badger.ErrDiscardedTxn) {
		t.Errorf("a transaction outlives its last reader, and keeps value logs from going: %v", err)
	}
}
