package flat

import (
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/blob"
)

// NewEntry returns an entry for contents that need stay valid only until the entry is put.
func NewEntry(chunks *storage.Chunks, kind keyspace.Kind, contents []byte, deadline int64) keyspace.Entry {
	if len(contents) <= keyspace.MaxPacked {
		return keyspace.Entry{Kind: kind, Deadline: deadline, Value: contents}
	}
	b := &blob.Blob{}
	b.WriteAt(chunks, contents, 0)
	return keyspace.Entry{Kind: kind, Deadline: deadline, Object: b}
}

// Editor is a Value that can be changed, and that stays valid through its own changes. The first of them
// creates a missing key. It uses the call's Scratch, and leaves reporting the change to the caller.
type Editor struct {
	Value

	call *keyspace.Call
	kind keyspace.Kind
	key  []byte
	// inScratch says that packed is no longer the table's own memory, so each change must be put there.
	inScratch bool
}

// Edit looks a value up for a command that may go on to change it.
func Edit(c *keyspace.Call, kind keyspace.Kind, key []byte) (Editor, error) {
	value, err := At(kind, c.DB.EditRef(key))
	return Editor{Value: value, call: c, kind: kind, key: key}, err
}

// Grow adds zeros if the value is shorter than size, and reports whether it was.
func (e *Editor) Grow(size int) bool {
	short := e.Len() < size
	if short {
		e.WriteAt(nil, size)
	}
	return short
}

// WriteAt copies data to an offset. Zeros fill any gap after the old end.
func (e *Editor) WriteAt(data []byte, offset int) {
	end := offset + len(data)
	if e.blob == nil && end > keyspace.MaxPacked {
		e.unpack(end)
	}
	if e.blob != nil {
		e.blob.WriteAt(e.call.Chunks(), data, offset)
		return
	}
	if end > len(e.packed) || !e.Found {
		grown := e.call.Scratch()[:end]
		clear(grown[copy(grown, e.packed):])
		e.packed, e.inScratch, e.Found = grown, true, true
	}
	copy(e.packed[offset:], data)
	if e.inScratch {
		e.call.DB.Put(e.key, keyspace.Entry{Kind: e.kind, Deadline: e.Deadline, Value: e.packed})
	}
}

func (e *Editor) unpack(size int) {
	b := &blob.Blob{}
	b.Grow(size)
	b.WriteAt(e.call.Chunks(), e.packed, 0)
	e.blob, e.packed, e.Found = b, nil, true
	e.call.DB.Put(e.key, keyspace.Entry{Kind: e.kind, Deadline: e.Deadline, Object: b})
}
