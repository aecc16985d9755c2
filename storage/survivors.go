package storage

import (
	"bytes"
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

// survivorsIn reads a log, whose entries have the given size, and asks the tree about each. It returns
// errBrokenEntry unless every byte is accounted for.
func (c *chunkDB) survivorsIn(number uint32, size int64) (survivors []survivor, err error) {
	err = c.db.View(func(txn *badger.Txn) error {
		var failed error
		damaged, err := rawbadger.ScanLog(c.dir, number, func(found rawbadger.Found) {
			size -= int64(found.At.Size)
			item, err := txn.Get(found.Key())
			if at, _ := pointerOf(item); at == found.At {
				survivors = append(survivors, survivor{bytes.Clone(found.Key()), at})
			} else if err != nil && !errors.Is(err, badger.ErrKeyNotFound) {
				failed = err
			}
		})
		if err == nil && (damaged || size != 0) {
			err = errBrokenEntry
		}
		return errors.Join(err, failed)
	})
	return survivors, err
}

// survivorsByTree finds the same without trusting the log, by going through the whole tree.
func (c *chunkDB) survivorsByTree(number uint32, stop <-chan struct{}) (survivors []survivor, err error) {
	err = c.db.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{})
		defer it.Close()
		for it.Rewind(); it.Valid(); it.Next() {
			if at, _ := pointerOf(it.Item()); at.Log == number {
				survivors = append(survivors, survivor{it.Item().KeyCopy(nil), at})
			}
			select {
			case <-stop:
				return errLeft
			default:
			}
		}
		return nil
	})
	return survivors, err
}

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
