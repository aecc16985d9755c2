package storage

import (
	"cmp"
	"errors"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/internal/rawbadger"
)

// deletesPerCommit is well within what Badger takes in one transaction.
const deletesPerCommit = 2048

// batch spreads changes over as many transactions as they need. Unlike Badger's own, it also bounds
// the values in each, since a value log is only closed between transactions.
type batch struct {
	*chunkDB
	txn  *badger.Txn
	size int
	err  error

	tallied bool                // txn has the next tally, and the census
	vacated []rawbadger.Pointer // the entries that txn makes dead
}

// newBatch waits for any other to finish.
func (c *chunkDB) newBatch() *batch {
	c.writing.Lock()
	return &batch{chunkDB: c, txn: c.db.NewTransaction(true)}
}

// transact runs a batch that adds next to nothing, once there is room. It may run it again.
func (c *chunkDB) transact(changes func(*batch)) error {
	return c.room.spend(0, c.room.headroom, func() error {
		b := c.newBatch()
		changes(b)
		return b.finish()
	})
}

// find returns nil if there is no such key. No other batch can change it before this one finishes.
func (b *batch) find(key []byte) *badger.Item {
	item, err := b.txn.Get(key)
	if !errors.Is(err, badger.ErrKeyNotFound) {
		b.err = cmp.Or(b.err, err)
	}
	return item
}

// replace sets a key anew, or deletes it if the entry is nil. That makes dead what find returned for it.
func (b *batch) replace(key []byte, old *badger.Item, with *badger.Entry) {
	if with == nil {
		b.do(0, func(txn *badger.Txn) error { return txn.Delete(key) })
	} else {
		b.do(len(with.Value), func(txn *badger.Txn) error { return txn.SetEntry(with) })
	}
	if at, inLog := rawbadger.PointerOf(old); inLog && b.err == nil {
		b.vacated = append(b.vacated, at)
	}
}

// deleteParts deletes what there is of a chunk from a part on. The last goes first, so that what a crash
// leaves can still be found.
func (b *batch) deleteParts(id uint64, part int) {
	key := partKey(id, part)
	if old := b.find(key); old != nil {
		if old.UserMeta() == morePartsFollow {
			b.deleteParts(id, part+1)
		}
		b.replace(key, old, nil)
	}
}

func (b *batch) do(size int, change func(*badger.Txn) error) {
	if b.size+size > parcelSize+partSize {
		b.commit()
	}
	b.size += size
	if b.err == nil && !b.tallied {
		next := tally{b.serial + 1, b.nextID, b.sealed}
		b.err, b.tallied = errors.Join(b.txn.Set(tallyKey, next.encode()), b.txn.Set(censusKey, b.ledger.census().encode())), true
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
	if b.err == nil && b.tallied {
		if b.err = b.allocateFor(b.size); b.err != nil {
			return
		}
		if b.err = b.chunkDB.commit(b.txn); b.err == nil {
			b.serial++
			b.ledger.bury(b.vacated)
		}
		b.txn, b.size, b.tallied, b.vacated = b.db.NewTransaction(true), 0, false, nil
	}
}

func (b *batch) finish() error {
	b.commit()
	b.txn.Discard()
	b.writing.Unlock()
	return b.err
}
