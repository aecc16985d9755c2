package dictionary

import (
	"bytes"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// hashed keeps items in a table. An entry's object is a *blob.
type hashed struct {
	table *table.Table
	size  int // the sum of sizeOf over the entries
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

func sizeOf(name []byte, entry table.Entry) int { return len(name) + len(valueOf(entry)) }

func (h *hashed) all(yield func(keyspace.Item) bool) {
	for name, entry := range h.table.All {
		if !yield(itemOf(name, entry)) {
			return
		}
	}
}

func (h *hashed) put(chunks *storage.Chunks, name []byte, entry table.Entry) (added bool) {
	old, found := h.table.Get(name)
	if found && old.Object == nil && entry.Object == nil && old.Deadline == entry.Deadline && bytes.Equal(old.Value, entry.Value) {
		return false // and the next checkpoint need not write the page
	}
	h.size += sizeOf(name, entry)
	h.table.Put(name, entry)
	if found {
		h.release(chunks, name, old)
	}
	return !found
}

func (h *hashed) delete(chunks *storage.Chunks, name []byte) bool {
	old, found := h.table.Delete(name)
	if found {
		h.release(chunks, name, old)
	}
	return found
}

// release accounts for an entry that has left the table.
func (h *hashed) release(chunks *storage.Chunks, name []byte, entry table.Entry) {
	h.size -= sizeOf(name, entry)
	if entry.Object != nil {
		entry.Object.Drop(chunks)
	}
}

func (h *hashed) due() int64 {
	if h.table.WithDeadline() == 0 {
		return 0
	}
	return h.table.NextDeadline()
}

func (h *hashed) memory() int {
	const perEntry, perDeadline = 14, 8 // a record's header, and its share of the slots and of the page
	return (h.size+perDeadline*h.table.WithDeadline())*5/4 + perEntry*h.table.Len()
}
