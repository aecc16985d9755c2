package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/rs/zerolog"
)

// A chunk is stored with a checksum of our own, because Badger answers some kinds of damage with an
// empty value, and in parts, because Badger limits a value's size:
//
//	key:    'c' · chunk ID (8) · part (2), big-endian
//	values: contents · CRC-32C of the contents, seeded with the ID (4), cut into parts
//
// Every part but the last has morePartsFollow as its user metadata.
const (
	chunkPrefix     = 'c'
	checksumSize    = 4
	partSize        = 1 << 20
	morePartsFollow = 1
)

// chunkDB keeps chunks in Badger. Any goroutine may read; one at a time may do the rest.
type chunkDB struct {
	db  *badger.DB
	log *badgerLog

	closing sync.RWMutex // held by readers, since Badger unmaps its files under them
}

var errClosed = errors.New("the store was closed, or its data replaced")

func openChunkDB(dir string, log zerolog.Logger) (*chunkDB, error) {
	if err := removeEmptyLogs(dir); err != nil {
		return nil, err
	}
	c := &chunkDB{log: &badgerLog{log: log.With().Str("from", "badger").Logger()}}
	var err error
	if c.db, err = badger.Open(badgerOptions(dir, c.log)); err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	return c, nil
}

// removeEmptyLogs clears away the files that a crash left before Badger could size them. It would
// refuse to open them.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); err == nil && (ext == ".mem" || ext == ".vlog") {
			var info os.FileInfo
			if info, err = entry.Info(); err == nil && info.Size() == 0 {
				err = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
	return err
}

func (c *chunkDB) close() error {
	c.closing.Lock()
	defer c.closing.Unlock()
	return errors.Join(c.db.Close(), c.log.failure())
}

// view reads in a transaction, or in a new one if that is nil.
func (c *chunkDB) view(txn *badger.Txn, read func(*badger.Txn) error) error {
	c.closing.RLock()
	defer c.closing.RUnlock()
	switch {
	case c.db.IsClosed():
		return errClosed
	case txn == nil:
		return c.db.View(read)
	}
	return read(txn)
}

func partKey(id uint64, part int) []byte {
	key := binary.BigEndian.AppendUint64(append(make([]byte, 0, 11), chunkPrefix), id)
	return binary.BigEndian.AppendUint16(key, uint16(part))
}

func chunkChecksum(id uint64, contents []byte) uint32 {
	return crc32.Update(uint32(id), castagnoli, contents)
}

// eachPart visits a chunk's parts in order.
func eachPart(txn *badger.Txn, id uint64, visit func(*badger.Item) error) error {
	for part := 0; ; part++ {
		item, err := txn.Get(partKey(id, part))
		if err == nil {
			err = visit(item)
		}
		if err != nil || item.UserMeta() != morePartsFollow {
			return err
		}
	}
}

// read returns a chunk's contents.
func (c *chunkDB) read(id uint64) ([]byte, error) { return c.readAt(nil, id) }

// readAt is read as of a transaction. It tries twice, because a value that garbage collection moves
// during the first try reads as empty.
func (c *chunkDB) readAt(txn *badger.Txn, id uint64) (contents []byte, err error) {
	for range 2 {
		var stored []byte
		err = c.view(txn, func(txn *badger.Txn) error {
			return eachPart(txn, id, func(item *badger.Item) error {
				return item.Value(func(part []byte) error {
					if len(stored) > 0 && cap(stored)-len(stored) < len(part) {
						stored = slices.Grow(stored, len(stored))
					}
					stored = append(stored, part...)
					return nil
				})
			})
		})
		if err != nil {
			continue
		}
		size := len(stored) - checksumSize
		if size >= 0 && binary.BigEndian.Uint32(stored[size:]) == chunkChecksum(id, stored[:size]) {
			return stored[:size], nil
		}
		err = errors.New("wrong checksum")
	}
	return nil, fmt.Errorf("chunk %d: %w", id, err)
}

// write stores a parcel's chunks.
func (c *chunkDB) write(p *parcel) error {
	b, start := c.newBatch(), 0
	for _, chunk := range p.chunks {
		stored := p.bytes[start:chunk.end]
		size := len(stored) - checksumSize
		binary.BigEndian.PutUint32(stored[size:], chunkChecksum(chunk.id, stored[:size]))
		for part := 0; len(stored) > 0; part++ {
			entry := badger.NewEntry(partKey(chunk.id, part), stored[:min(len(stored), partSize)])
			if stored = stored[len(entry.Value):]; len(stored) > 0 {
				entry.UserMeta = morePartsFollow
			}
			b.do(len(entry.Value), func(txn *badger.Txn) error { return txn.SetEntry(entry) })
		}
		start = chunk.end
	}
	return b.finish()
}

// remove deletes those of the chunks that still exist, and returns about how many bytes they had.
func (c *chunkDB) remove(ids []uint64) (size int64, err error) {
	var keys [][]byte
	err = c.db.View(func(txn *badger.Txn) error {
		for _, id := range ids {
			err := eachPart(txn, id, func(item *badger.Item) error {
				keys, size = append(keys, item.KeyCopy(nil)), size+item.ValueSize()
				return nil
			})
			if err != nil && !errors.Is(err, badger.ErrKeyNotFound) {
				return err
			}
		}
		return nil
	})
	// Last parts first, so that what a crash leaves of a chunk can still be found from its first.
	slices.Reverse(keys)
	return size, errors.Join(err, c.deleteKeys(keys))
}

// removeFrom deletes every chunk from the ID on, and returns about how many bytes they had.
func (c *chunkDB) removeFrom(id uint64) (size int64, err error) {
	var keys [][]byte
	err = c.db.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{chunkPrefix}})
		defer it.Close()
		for it.Seek(partKey(id, 0)); it.Valid(); it.Next() {
			keys, size = append(keys, it.Item().KeyCopy(nil)), size+it.Item().ValueSize()
		}
		return nil
	})
	return size, errors.Join(err, c.deleteKeys(keys))
}

func (c *chunkDB) deleteKeys(keys [][]byte) error {
	b := c.newBatch()
	for _, key := range keys {
		b.do(0, func(txn *badger.Txn) error { return txn.Delete(key) })
	}
	return b.finish()
}

// batch spreads changes over as many transactions as they need. Unlike Badger's own, it also bounds
// the values in each, since a value log is only closed between transactions.
type batch struct {
	*chunkDB
	txn  *badger.Txn
	size int
	err  error
}

func (c *chunkDB) newBatch() *batch { return &batch{chunkDB: c, txn: c.db.NewTransaction(true)} }

func (b *batch) do(size int, change func(*badger.Txn) error) {
	if b.size += size; b.size > parcelSize+partSize {
		b.commit()
	}
	if b.err != nil {
		return
	}
	if b.err = change(b.txn); errors.Is(b.err, badger.ErrTxnTooBig) {
		b.err = nil
		b.commit()
		b.do(size, change)
	}
}

func (b *batch) commit() {
	if b.err == nil {
		b.err = errors.Join(b.txn.Commit(), b.log.failure())
		b.txn, b.size = b.db.NewTransaction(true), 0
	}
}

func (b *batch) finish() error {
	b.commit()
	b.txn.Discard()
	return b.err
}
