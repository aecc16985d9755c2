package storage

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/internal/rawbadger"
)

// A chunk is stored with a checksum of our own, because Badger answers some kinds of damage with an
// empty value, and in parts, because Badger limits a value's size:
//
//	key:    'c' · chunk ID (8) · part (2), big-endian
//	values: contents · CRC-32C of the contents, seeded with the ID (4), cut into parts
//
// A part's user metadata says what kind it is. A last part that is so short that Badger would keep it in
// its index is padded, so that the value logs alone hold every chunk:
//
//	padded: the part · zeros · the part's size (1), paddedSize bytes in all
const (
	chunkPrefix  = 'c'
	checksumSize = 4
	partSize     = 1 << 20
	paddedSize   = 32

	morePartsFollow = 1
	paddedPart      = 2
)

// chunkDB keeps chunks in Badger. Any goroutine may read; one at a time may do the rest.
type chunkDB struct {
	db    *badger.DB
	log   *badgerLog
	fs    disk.FS
	dir   string
	tally // guarded by writing
	backing
	latest latest
	places places
	slabs  slabPool

	closing sync.RWMutex // held by readers, since Badger unmaps its files under them
}

var errClosed = errors.New("the store was closed, or its data replaced")

// openChunkDB opens the chunks that a manifest names. If they are not all there, it changes nothing.
func openChunkDB(o Options, m manifest) (_ *chunkDB, err error) {
	dir := m.chunksDir(o.Dir)
	c := &chunkDB{log: newBadgerLog(o.Log), fs: o.FS, dir: dir}
	if err := c.findRoom(o.Log); err != nil {
		return nil, err
	}
	if c.tally, err = prepareChunks(o.FS, dir, m); err != nil {
		return nil, err
	}
	c.nextID, c.sealed = max(c.nextID, m.NextChunk), m.NextChunk
	if err := c.openBadger(); err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	if err := c.fs.SyncDir(dir); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *chunkDB) close() error {
	c.closing.Lock()
	defer c.closing.Unlock()
	return c.log.await(c.closeBadger)
}

// commit returns once a transaction is durable. Badger syncs its files, but not their names.
func (c *chunkDB) commit(txn *badger.Txn) error {
	if err := c.log.failure(); err != nil {
		return err
	}
	log, from := c.internals.activeLog(), c.internals.logEnd.Load()
	err := c.log.await(func() error { return c.logSyncer.commit(txn) })
	if err == nil {
		c.notePlaces(log, from)
		c.latest.renew(c.db)
		err = c.fs.SyncDir(c.dir)
	}
	c.log.fail(err)
	return err
}

// view reads in a transaction, or in the latest if that is nil.
func (c *chunkDB) view(txn *badger.Txn, read func(*badger.Txn) error) error {
	c.closing.RLock()
	defer c.closing.RUnlock()
	switch {
	case c.db.IsClosed():
		return errClosed
	case txn == nil:
		return c.latest.view(read)
	}
	return read(txn)
}

type partID struct {
	chunk uint64
	part  int
}

func partKey(id uint64, part int) []byte {
	key := binary.BigEndian.AppendUint64(append(make([]byte, 0, 11), chunkPrefix), id)
	return binary.BigEndian.AppendUint16(key, uint16(part))
}

func parsePartKey(key []byte) (id uint64, part int, isChunk bool) {
	if len(key) != 11 || key[0] != chunkPrefix {
		return 0, 0, false
	}
	return binary.BigEndian.Uint64(key[1:]), int(binary.BigEndian.Uint16(key[9:])), true
}

// appendPart appends what a stored part holds of its chunk.
func appendPart(stored, part []byte, kind byte) []byte {
	if kind == paddedPart && len(part) == paddedSize {
		part = part[:min(part[paddedSize-1], paddedSize)]
	}
	if len(stored) > 0 && cap(stored)-len(stored) < len(part) {
		stored = slices.Grow(stored, len(stored))
	}
	return append(stored, part...)
}

// verifyChunk returns the contents of a chunk whose parts were put together.
func verifyChunk(id uint64, stored []byte) (contents []byte, sound bool) {
	size := len(stored) - checksumSize
	if size < 0 || binary.BigEndian.Uint32(stored[size:]) != chunkChecksum(id, stored[:size]) {
		return nil, false
	}
	return stored[:size], true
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
func (c *chunkDB) read(id uint64) ([]byte, error) {
	if contents, found := c.readFromPlace(id); found {
		return contents, nil
	}
	return c.readAt(nil, id)
}

// readAt is read as of a transaction.
func (c *chunkDB) readAt(txn *badger.Txn, id uint64) (contents []byte, err error) {
	err = c.view(txn, func(txn *badger.Txn) error {
		return rawbadger.Guard(func() (err error) {
			contents, err = c.readChunk(txn, id)
			return err
		})
	})
	if err == nil {
		return contents, nil
	}
	if err = c.explain(txn, id, err); errors.Is(err, rawbadger.ErrUnreadable) {
		// The fault may have left one of Badger's locks held, for which a later write would wait for ever.
		c.log.fail(&DamageError{Path: c.dir, Err: err})
	}
	return nil, err
}

var errWrongChecksum = errors.New("wrong checksum")

func (c *chunkDB) readChunk(txn *badger.Txn, id uint64) ([]byte, error) {
	var stored []byte
	err := eachPart(txn, id, func(item *badger.Item) error {
		return item.Value(func(part []byte) error {
			if stored == nil {
				stored = c.slabs.take(len(part))
				c.notePlace(id, item, len(part))
			}
			stored = appendPart(stored, part, item.UserMeta())
			return nil
		})
	})
	contents, sound := verifyChunk(id, stored)
	if err == nil && !sound {
		err = errWrongChecksum
	}
	return contents, err
}

// write stores a parcel's chunks.
func (c *chunkDB) write(p *parcel) error {
	return c.room.storeChunks(int64(len(p.bytes)), func() error { return c.writeChunks(p) })
}

func (c *chunkDB) writeChunks(p *parcel) error {
	b, start := c.newBatch(), 0
	for _, chunk := range p.chunks {
		c.nextID = max(c.nextID, chunk.id+1)
	}
	for _, chunk := range p.chunks {
		stored := p.bytes[start:chunk.end]
		size := len(stored) - checksumSize
		binary.BigEndian.PutUint32(stored[size:], chunkChecksum(chunk.id, stored[:size]))
		for part := 0; len(stored) > 0; part++ {
			entry := badger.NewEntry(partKey(chunk.id, part), stored[:min(len(stored), partSize)])
			if stored = stored[len(entry.Value):]; len(stored) > 0 {
				entry.UserMeta = morePartsFollow
			} else if len(entry.Value) < paddedSize {
				padded := make([]byte, paddedSize)
				padded[paddedSize-1] = byte(copy(padded, entry.Value))
				entry.Value, entry.UserMeta = padded, paddedPart
			}
			b.do(len(entry.Value), func(txn *badger.Txn) error { return txn.SetEntry(entry) })
		}
		start = chunk.end
	}
	return b.finish()
}

// seal records that a manifest's chunks are all written, and keeps a copy of it for a repair.
func (c *chunkDB) seal(m manifest) error {
	value, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return c.transact(func(b *batch) {
		c.sealed = m.NextChunk
		b.replace(manifestCopyKey, b.find(manifestCopyKey), badger.NewEntry(manifestCopyKey, value))
	})
}

// remove deletes those of the chunks that still exist. In order, each finds the index in the processor's cache.
func (c *chunkDB) remove(ids []uint64) error {
	firsts := make([]partID, len(ids))
	for i, id := range slices.Sorted(slices.Values(ids)) {
		firsts[i].chunk = id
		c.places.forget(id)
	}
	return c.removeParts(firsts)
}

// removeFrom deletes every chunk from the ID on.
func (c *chunkDB) removeFrom(id uint64) error {
	var parts []partID
	err := c.db.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{chunkPrefix}})
		defer it.Close()
		for it.Seek(partKey(id, 0)); it.Valid(); it.Next() {
			id, part, _ := parsePartKey(it.Item().Key())
			parts = append(parts, partID{id, part})
		}
		return nil
	})
	return cmp.Or(err, c.removeParts(parts))
}

// removeParts deletes a few at a time, so that a checkpoint's garbage needs little room to go.
func (c *chunkDB) removeParts(parts []partID) error {
	for some := range slices.Chunk(parts, deletesPerCommit) {
		err := c.transact(func(b *batch) {
			for _, from := range some {
				b.deleteParts(from.chunk, from.part)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
