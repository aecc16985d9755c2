package dictionary

import (
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// hashed keeps items in a table. An entry's object is a *blob.
type hashed struct {
	table   *table.Table
	outside int // bytes in blobs
}

// newEntry returns a table's entry for a value, with a copy of it in room or in a blob.
func newEntry(room, value []byte, deadline int64) table.Entry {
	if len(value) > table.MaxValue {
		return table.Entry{Deadline: deadline, Object: newBlob(value)}
	}
	return table.Entry{Deadline: deadline, Value: append(room, value...)}
}

func valueOf(entry table.Entry) []byte {
	if entry.Object != nil {
		return entry.Object.(*blob).bytes
	}
	return entry.Value
}

func itemOf(name []byte, entry table.Entry) keyspace.Item {
	return keyspace.Item{Member: name, Value: valueOf(entry), Deadline: entry.Deadline}
}

// valueAt is valueOf for a Ref.
func valueAt(ref table.Ref) []byte {
	if long, ok := ref.Object().(*blob); ok {
		return long.bytes
	}
	return ref.Value()
}

func (h *hashed) all(yield func(keyspace.Item) bool) {
	for name, entry := range h.table.All {
		if !yield(itemOf(name, entry)) {
			return
		}
	}
}

func (h *hashed) put(chunks *storage.Chunks, name []byte, entry table.Entry) (added bool) {
	h.hold(entry)
	old, replaced := h.table.Put(name, entry)
	h.release(chunks, old)
	return !replaced
}

func (h *hashed) delete(chunks *storage.Chunks, name []byte) bool {
	old, found := h.table.Delete(name)
	h.release(chunks, old)
	return found
}

// hold counts the blob of an entry that comes into the table, if it has one.
func (h *hashed) hold(entry table.Entry) {
	if entry.Object != nil {
		h.outside += len(valueOf(entry))
	}
}

// release drops the blob of an entry that has left the table, if it has one.
func (h *hashed) release(chunks *storage.Chunks, entry table.Entry) {
	if entry.Object != nil {
		h.outside -= len(valueOf(entry))
		entry.Object.Drop(chunks)
	}
}

// clone shares the bytes of blobs, which never change.
func (h *hashed) clone() *hashed {
	return &hashed{h.table.Clone(func(o table.Object) table.Object { return blobOf(o.(*blob).bytes) }), h.outside}
}

// Index implements keyspace.Indexed.
func (h *hashed) Index() *table.Table { return h.table }

func (h *hashed) due() int64 {
	if h.table.WithDeadline() == 0 {
		return 0
	}
	return h.table.NextDeadline()
}

func (h *hashed) memory() int { return h.table.Memory() + h.outside }
