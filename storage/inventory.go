package storage

import (
	"fmt"
	"io"
	"slices"

	"github.com/dgraph-io/badger/v4"
)

// Inventory lists the chunks that Snapshot.WriteTo writes. Badger passes over what it cannot read of its
// index, so only a walk from the root tells that none is missing.
type Inventory struct {
	// Size is about the bytes that they take there.
	Size int64

	snapshot *Snapshot
	ids      []uint64 // ascending
}

// Inventory returns the same each time. It reads the index, and no chunk of the data.
func (sn *Snapshot) Inventory() (*Inventory, error) {
	if sn.listed != nil {
		return sn.listed, nil
	}
	// The archiver was still deleting the garbage when the transaction began.
	list, err := sn.read(sn.manifest.Garbage)
	if err != nil {
		return nil, &DamageError{Path: sn.path, Err: err}
	}
	garbage := map[uint64]bool{sn.manifest.Garbage: true}
	for _, id := range decodeGarbage(list) {
		garbage[id] = true
	}
	inv := &Inventory{snapshot: sn}
	for from := uint64(1); from != 0 && err == nil; {
		err = sn.db.view(sn.txn, func(txn *badger.Txn) error {
			from = inv.listSome(txn, from, garbage)
			return nil
		})
	}
	if err == nil {
		sn.listed = inv
	}
	return inv, err
}

// listSome returns the ID to go on from, or 0. It lists only a few, because an open iterator keeps Badger
// from deleting any value log.
func (inv *Inventory) listSome(txn *badger.Txn, from uint64, garbage map[uint64]bool) uint64 {
	const atOnce, perChunk = 1024, 16 - checksumSize
	it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{chunkPrefix}})
	defer it.Close()
	seen, last := 0, uint64(0)
	for it.Seek(partKey(from, 0)); it.Valid(); it.Next() {
		id, _, _ := parsePartKey(it.Item().Key())
		if id != last {
			if seen++; seen > atOnce {
				return id
			}
			if last = id; !garbage[id] {
				inv.ids, inv.Size = append(inv.ids, id), inv.Size+perChunk
			}
		}
		if !garbage[id] {
			inv.Size += it.Item().ValueSize()
		}
	}
	return 0
}

// eachChunk visits the checkpoint's chunks.
func (sn *Snapshot) eachChunk(visit func(id uint64, contents []byte) error) error {
	inv, err := sn.Inventory()
	if err != nil {
		return err
	}
	for _, id := range inv.ids {
		contents, err := sn.read(id)
		if err != nil {
			return &DamageError{Path: sn.path, Err: err}
		}
		if err := visit(id, contents); err != nil {
			return err
		}
	}
	return nil
}

// Root is Snapshot.Root, but any chunk that is not in the inventory counts as damaged.
func (inv *Inventory) Root() *Decoder {
	return inv.snapshot.root(func(id uint64) ([]byte, error) {
		if err := inv.lacks(id); err != nil {
			return nil, err
		}
		return inv.snapshot.read(id)
	})
}

// Check panics with a *DamageError unless all of a structure is in the inventory. It reads none of its
// leaves. The structure must have been decoded from Root, and is used up.
func (inv *Inventory) Check(cs *Chunks, structure Droppable) {
	for cs.Discard(structure); len(cs.discarded) > 0; cs.freed = cs.freed[:0] {
		last := len(cs.discarded) - 1
		structure, cs.discarded = cs.discarded[last], cs.discarded[:last]
		structure.Drop(cs)
		for _, id := range cs.freed {
			if err := inv.lacks(id); err != nil {
				panic(&DamageError{Path: cs.path, Err: err})
			}
		}
	}
}

func (inv *Inventory) lacks(id uint64) error {
	if _, found := slices.BinarySearch(inv.ids, id); !found {
		return fmt.Errorf("chunk %d is missing", id)
	}
	return nil
}

// VerifySnapshot reads what Snapshot.WriteTo wrote, as Receive does, but stores nothing.
func VerifySnapshot(r io.Reader) error {
	return readSnapshot(r, &manifest{}, func(*parcel) error { return nil })
}

// Unchanging is embedded by a view of a snapshot that stands in for a structure, but is only read. Its Drop
// serves Inventory.Check, and so must load or forget each of its chunks.
type Unchanging struct{}

// Encode must not be called.
func (Unchanging) Encode(*Encoder) { panic("storage: a view of a snapshot is stored") }
