package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/internal/rawbadger"
)

// survivor is an entry of a value log to which the tree still refers.
type survivor struct {
	key []byte
	rawbadger.Pointer
}

var errBrokenEntry = errors.New("an entry is damaged")

// survivorsIn reads a log, and asks the tree about each entry. It returns errBrokenEntry unless every byte is
// accounted for, and none if they all die meanwhile.
func (r *reclaimer) survivorsIn(a *logAccount) (survivors []survivor, err error) {
	err = r.db.View(func(txn *badger.Txn) error {
		var failed error
		unread := a.size
		damaged, err := rawbadger.ScanLog(r.dir, a.number, func(found rawbadger.Found) bool {
			unread -= int64(found.At.Size)
			item, err := txn.Get(found.Key())
			if at, _ := rawbadger.PointerOf(item); at == found.At {
				survivors = append(survivors, survivor{bytes.Clone(found.Key()), at})
			}
			if failed = r.interrupted(); err != nil && !errors.Is(err, badger.ErrKeyNotFound) {
				failed = err
			}
			return failed == nil && r.ledger.aliveIn(a) > 0
		})
		switch err = cmp.Or(err, failed); {
		case err != nil:
		case r.ledger.aliveIn(a) == 0:
			survivors = nil
		case damaged || unread != 0:
			err = errBrokenEntry
		}
		return err
	})
	return survivors, err
}

// survivorsByTree finds the same without trusting the log.
func (r *reclaimer) survivorsByTree(number uint32) (survivors []survivor, err error) {
	err = r.db.View(func(txn *badger.Txn) error {
		return r.eachPointer(txn, func(item *badger.Item, at rawbadger.Pointer) {
			if at.Log == number {
				survivors = append(survivors, survivor{item.KeyCopy(nil), at})
			}
		})
	})
	return survivors, err
}

// countDead tells the ledger what died before this run, which only the whole tree knows.
func (r *reclaimer) countDead() error {
	unseen := map[uint32]int64{} // what the ledger takes for alive, less what the tree points to
	r.writing.Lock()
	txn := r.db.NewTransaction(false)
	defer txn.Discard()
	r.ledger.sealedLogs(func(a *logAccount) { unseen[a.number] = a.size - a.dead })
	r.writing.Unlock()

	err := r.eachPointer(txn, func(_ *badger.Item, at rawbadger.Pointer) { unseen[at.Log] -= int64(at.Size) })
	if err == nil {
		r.ledger.sealedLogs(func(a *logAccount) { r.ledger.addDead(a, max(unseen[a.number], 0)) })
	}
	return err
}

// eachPointer goes through the whole tree. Without an error it has missed nothing.
func (r *reclaimer) eachPointer(txn *badger.Txn, visit func(*badger.Item, rawbadger.Pointer)) error {
	return rawbadger.Guard(func() error {
		it := txn.NewIterator(badger.IteratorOptions{})
		defer it.Close()
		for it.Rewind(); it.Valid(); it.Next() {
			if at, inLog := rawbadger.PointerOf(it.Item()); inLog {
				visit(it.Item(), at)
			}
			if err := r.interrupted(); err != nil {
				return err
			}
		}
		return r.verifyTree()
	})
}

// verifyTree must back any finding that an entry is dead. To Badger a key in a damaged table does not exist,
// and a repair would need its value.
func (r *reclaimer) verifyTree() error { return rawbadger.Guard(r.db.VerifyChecksum) }

// value reads the entry into a buffer of its size. It goes by the tree's figures alone, so a damaged header
// does no harm. A damaged value stays as it is, for the chunk's checksum to report.
func (s survivor) value(log *os.File, buffer []byte) ([]byte, error) {
	const metaAndExpiry, versionSize = 3, 8 // rawbadger draws the layout
	if _, err := log.ReadAt(buffer, int64(s.Offset)); err != nil {
		return nil, err
	}
	varintSize := func(n int) int { return len(binary.AppendUvarint(make([]byte, 0, 8), uint64(n))) }
	keySize, end := len(s.key)+versionSize, len(buffer)-crc32.Size
	rest := end - metaAndExpiry - varintSize(keySize) - keySize // the value and its size
	for n := 1; n < rest && n <= binary.MaxVarintLen32; n++ {
		if varintSize(rest-n) == n {
			return buffer[end-(rest-n) : end], nil
		}
	}
	return nil, errBrokenEntry
}
