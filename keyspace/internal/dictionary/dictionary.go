// Package dictionary is the structure behind hashes and sets: distinct names, each with a value and a
// deadline, which a set leaves empty. It takes one of four forms, and moves down this list as it grows:
//
//   - packed: bytes next to the key, for a few short items without deadlines;
//   - timed: an object with as much, and deadlines;
//   - listed: an object with up to MaxOrdered items of any size;
//   - hashed: a table.
//
// All but the last keep their items in order of insertion, except that a set stays sorted for as long as
// it has only ever held integers. Redis does the same for small keys, and programs have come to rely on
// it. No setting affects the order, so a replay arrives at the same one.
package dictionary

import (
	"iter"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Dict is one command's view of a key's value. A missing key is an empty Dict. What its methods return
// or yield is valid until it or its key changes.
type Dict struct {
	entry  keyspace.Entry
	chunks *storage.Chunks
	// room is where a packed value is changed, unless it can be overwritten in place.
	room []byte
	// moved says that the value is not where the database has it.
	moved bool
	// scheduled is Due as the database last saw it.
	scheduled int64
}

// Of is a view of an entry, for reading.
func Of(entry keyspace.Entry) Dict { return Dict{entry: entry} }

// New returns an empty dictionary. It uses the call's Scratch, so of those that New and Edit return,
// one must be saved before the next is changed.
func New(c *keyspace.Call, kind keyspace.Kind) Dict {
	return Dict{entry: keyspace.Entry{Kind: kind}, chunks: c.Chunks(), room: c.Scratch()}
}

// Detached is New with room of its own.
func Detached(chunks *storage.Chunks, kind keyspace.Kind) Dict {
	return Dict{entry: keyspace.Entry{Kind: kind}, chunks: chunks, room: make([]byte, 0, keyspace.MaxPacked/4)}
}

// Read looks up a key that must be of the given kind, for reading.
func Read(c *keyspace.Call, kind keyspace.Kind, key []byte) (d Dict, err error) {
	err = d.adopt(kind, c.DB.ReadRef(key))
	return d, err
}

// Edit is Read for a command that may go on to change the dictionary, and then Save it.
func Edit(c *keyspace.Call, kind keyspace.Kind, key []byte) (d Dict, err error) {
	err = d.adopt(kind, c.DB.EditRef(key))
	d.chunks, d.room, d.scheduled = c.Chunks(), c.Scratch(), d.Due()
	return d, err
}

func (d *Dict) adopt(kind keyspace.Kind, ref keyspace.Ref) error {
	if d.entry.Kind = kind; ref.Found() && ref.Kind() != kind {
		return command.ErrWrongType
	}
	d.entry.Deadline, d.entry.Value, d.entry.Object = ref.Deadline(), ref.Value(), ref.Object()
	return nil
}

// Save brings the database up to date with the changes. Deleting the key of an empty dictionary is up
// to the caller, because the event for that comes last.
func (d *Dict) Save(db *keyspace.DB, key []byte) {
	due := d.Due()
	if d.moved && d.Len() > 0 {
		db.Put(key, d.entry)
		d.moved = d.entry.Object == nil // Put only copies a packed value
	} else if due != d.scheduled {
		db.Schedule(key, d.entry)
	}
	d.scheduled = due
}

// Entry returns the value of a new dictionary, to be put into a database.
func (d *Dict) Entry() keyspace.Entry { return d.entry }

// Len is the number of items.
func (d *Dict) Len() int {
	switch form := d.entry.Object.(type) {
	case *hashed:
		return form.table.Len()
	case *listed:
		return len(form.slots)
	case *timed:
		return form.items.len()
	}
	return packed(d.entry.Value).len()
}

// Get looks a name up.
func (d *Dict) Get(name []byte) (value []byte, deadline int64, found bool) {
	switch form := d.entry.Object.(type) {
	case *hashed:
		ref := form.table.Find(name)
		return valueAt(ref), ref.Deadline(), ref.Found()
	case *listed:
		if i := form.find(name); i >= 0 {
			return form.value(i), form.deadline(i), true
		}
		return nil, 0, false
	case *timed:
		return form.get(name)
	}
	start, end, value := packed(d.entry.Value).find(name)
	return value, 0, start < end
}

// Index returns the table of a dictionary that has one, or nil.
func (d *Dict) Index() *table.Table {
	if h, ok := d.entry.Object.(*hashed); ok {
		return h.table
	}
	return nil
}

// Has reports whether there is an item of this name.
func (d *Dict) Has(name []byte) bool {
	if index := d.Index(); index != nil {
		return index.Find(name).Found()
	}
	_, _, found := d.Get(name)
	return found
}

// All yields every item. The dictionary must not change meanwhile.
func (d *Dict) All(yield func(keyspace.Item) bool) {
	switch form := d.entry.Object.(type) {
	case *hashed:
		form.all(yield)
	case *listed:
		form.all(yield)
	case *timed:
		form.all(yield)
	default:
		packed(d.entry.Value).all(yield)
	}
}

// Scan visits about count items from the cursor on, or all of a small dictionary, and returns the
// cursor for the next call, or 0 at the end.
func (d *Dict) Scan(cursor uint64, count int, visit func(name, value []byte, deadline int64)) uint64 {
	switch index := d.Index(); {
	case index == nil:
		for item := range d.All {
			visit(item.Member, item.Value, item.Deadline)
		}
		return 0
	case d.entry.Kind == keyspace.Set:
		return index.Scan(cursor, count, func(ref table.Ref) { visit(ref.Key(), nil, 0) })
	default:
		return index.Scan(cursor, count, func(ref table.Ref) { visit(ref.Key(), valueAt(ref), ref.Deadline()) })
	}
}

// Sorted reports whether the dictionary is a small set that has only ever held integers.
func (d *Dict) Sorted() bool {
	switch form := d.entry.Object.(type) {
	case *hashed:
		return false
	case *listed:
		return form.sorted
	}
	return packed(d.entry.Value).sorted()
}

// Within reports whether the dictionary is small, has at most count items, and none with a name or a
// value of more than size bytes.
func (d *Dict) Within(count, size int64) bool {
	if _, large := d.entry.Object.(*hashed); large || int64(d.Len()) > count {
		return false
	}
	for item := range d.All {
		if int64(max(len(item.Member), len(item.Value))) > size {
			return false
		}
	}
	return true
}

// Describe completes the description of a type whose values are dictionaries.
func Describe(t keyspace.Type) *keyspace.Type {
	t.Decode, t.Copy = decode, copyLarge
	t.Memory = func(o keyspace.Object) int { return o.(object).memory() }
	t.Items = func(entry keyspace.Entry) iter.Seq[keyspace.Item] {
		return func(yield func(keyspace.Item) bool) { new(Of(entry)).All(yield) }
	}
	t.Len = func(entry keyspace.Entry) int { return new(Of(entry)).Len() }
	t.Build = func(chunks *storage.Chunks, items iter.Seq[keyspace.Item]) (keyspace.Entry, bool) {
		f := NewFiller(Detached(chunks, t.Kind))
		items(f.Add)
		d, distinct := f.Finish()
		return d.entry, distinct
	}
	return &t
}
