package dictionary

import (
	"bytes"
	"slices"
	"sort"
	"unsafe"

	"github.com/zeebo/xxh3"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// MaxOrdered is the number of items up to which a dictionary keeps them in order, provided that no
// name is longer than table.MaxValue.
const MaxOrdered = 512

// listed keeps items in parallel slices, in their order. Names and values lie in the slab in any
// order, so a change moves no more than those slices' elements.
type listed struct {
	node      listNode
	tags      []byte // a byte of each name's hash, to search by
	slots     []slot
	deadlines []int64 // nil until an item has one
	blobs     []*blob // nil until a value is too long for the slab

	slab     []byte
	live     int   // bytes of the slab that are in use
	outside  int   // bytes in blobs
	earliest int64 // no deadline is earlier
	timed    int32 // items with a deadline
	sorted   bool
}

// slot locates a name, which its value follows.
type slot struct {
	offset              uint32
	nameSize, valueSize uint16
}

func (s slot) size() int { return int(s.nameSize) + int(s.valueSize) }

// reserve gives an empty list room for this many items, and bytes in its slab.
func (l *listed) reserve(items, size int) {
	l.tags, l.slots, l.slab = slices.Grow(l.tags, items), slices.Grow(l.slots, items), slices.Grow(l.slab, size)
}

func tagOf(name []byte) byte { return byte(xxh3.Hash(name)) }

// find returns the index of a name, or -1.
func (l *listed) find(name []byte) int {
	tag := tagOf(name)
	for i := 0; ; i++ {
		skipped := bytes.IndexByte(l.tags[i:], tag)
		if skipped < 0 {
			return -1
		}
		if i += skipped; bytes.Equal(l.name(i), name) {
			return i
		}
	}
}

func (l *listed) name(i int) []byte { return l.slab[l.slots[i].offset:][:l.slots[i].nameSize] }

func (l *listed) value(i int) []byte {
	if b := l.blob(i); b != nil {
		return b.bytes
	}
	s := l.slots[i]
	return l.slab[s.offset:][s.nameSize:s.size()]
}

func (l *listed) blob(i int) *blob {
	if l.blobs == nil {
		return nil
	}
	return l.blobs[i]
}

func (l *listed) deadline(i int) int64 {
	if l.deadlines == nil {
		return 0
	}
	return l.deadlines[i]
}

func (l *listed) item(i int) keyspace.Item {
	return keyspace.Item{Member: l.name(i), Value: l.value(i), Deadline: l.deadline(i)}
}

func (l *listed) all(yield func(keyspace.Item) bool) {
	for i := range l.slots {
		if !yield(l.item(i)) {
			return
		}
	}
}

func (l *listed) put(chunks *storage.Chunks, name, value []byte, deadline int64) (added, fits bool) {
	i := l.find(name)
	if added = i < 0; added && (len(l.slots) == MaxOrdered || len(name) > table.MaxValue) {
		return false, false
	}
	chunks.WillChange(&l.node)
	var long *blob
	if len(value) > table.MaxValue {
		long, value = newBlob(value), nil
	}
	if added {
		i = l.placeFor(name)
		l.insert(i, name, value)
	} else {
		l.dropBlob(chunks, i)
		l.write(i, name, value)
	}
	l.keepBlob(i, long)
	l.setDeadline(i, deadline)
	return added, true
}

// placeFor returns the index at which a new name belongs.
func (l *listed) placeFor(name []byte) int {
	if l.sorted = l.sorted && isInteger(name); !l.sorted {
		return len(l.slots)
	}
	return sort.Search(len(l.slots), func(i int) bool { return compareIntegers(name, l.name(i)) < 0 })
}

func (l *listed) insert(i int, name, value []byte) {
	l.tags, l.slots = slices.Insert(l.tags, i, tagOf(name)), slices.Insert(l.slots, i, slot{})
	if l.deadlines != nil {
		l.deadlines = slices.Insert(l.deadlines, i, 0)
	}
	if l.blobs != nil {
		l.blobs = slices.Insert(l.blobs, i, nil)
	}
	l.write(i, name, value)
}

// write gives a slot its bytes, in place if they fit.
func (l *listed) write(i int, name, value []byte) {
	old, size := l.slots[i], len(name)+len(value)
	l.live += size - old.size()
	offset := int(old.offset)
	if size > old.size() {
		if l.slots[i] = (slot{}); size > cap(l.slab)-len(l.slab) {
			l.repack()
		}
		offset = len(l.slab)
		l.slab = l.slab[:offset+size]
	}
	copy(l.slab[offset:], name)
	copy(l.slab[offset+len(name):], value)
	l.slots[i] = slot{uint32(offset), uint16(len(name)), uint16(len(value))}
}

// repack moves what the slots hold to a slab with room for a little more than live bytes.
func (l *listed) repack() {
	slab := slices.Grow([]byte(nil), l.live+max(l.live/4, 32))
	for i, s := range l.slots {
		l.slots[i].offset = uint32(len(slab))
		slab = append(slab, l.slab[s.offset:][:s.size()]...)
	}
	l.slab = slab
}

func (l *listed) delete(chunks *storage.Chunks, name []byte) bool {
	i := l.find(name)
	if i < 0 {
		return false
	}
	chunks.WillChange(&l.node)
	l.dropBlob(chunks, i)
	l.setDeadline(i, 0)
	l.live -= l.slots[i].size()
	l.tags, l.slots = slices.Delete(l.tags, i, i+1), slices.Delete(l.slots, i, i+1)
	if l.deadlines != nil {
		l.deadlines = slices.Delete(l.deadlines, i, i+1)
	}
	if l.blobs != nil {
		l.blobs = slices.Delete(l.blobs, i, i+1)
	}
	if cap(l.slab) > 3*l.live+keyspace.MaxPacked {
		l.repack()
	}
	return true
}

func (l *listed) keepBlob(i int, b *blob) {
	if b == nil {
		return
	}
	if l.blobs == nil {
		l.blobs = make([]*blob, len(l.slots), cap(l.slots))
	}
	l.blobs[i] = b
	l.outside += len(b.bytes)
}

func (l *listed) dropBlob(chunks *storage.Chunks, i int) {
	if b := l.blob(i); b != nil {
		l.blobs[i] = nil
		l.outside -= len(b.bytes)
		b.Drop(chunks)
	}
}

func (l *listed) setDeadline(i int, deadline int64) {
	old := l.deadline(i)
	if deadline == old {
		return
	}
	if l.deadlines == nil {
		l.deadlines = make([]int64, len(l.slots), cap(l.slots))
	}
	l.deadlines[i] = deadline
	l.noteDeadline(deadline)
	if old == 0 {
		l.timed++
	} else if deadline == 0 {
		if l.timed--; l.timed == 0 {
			l.earliest = 0
		}
	}
}

func (l *listed) noteDeadline(deadline int64) { l.earliest = keyspace.Earlier(l.earliest, deadline) }

func (l *listed) due() int64 { return l.earliest }

func (l *listed) memory() int {
	const word = 8 // a slot, a deadline or a pointer
	return int(unsafe.Sizeof(*l)) + cap(l.tags) + word*(cap(l.slots)+cap(l.deadlines)+cap(l.blobs)) + cap(l.slab) + l.outside
}

// outgrow returns a table with the same items, which takes over the blobs.
func (l *listed) outgrow(chunks *storage.Chunks) *hashed {
	chunks.WillChange(&l.node)
	h := &hashed{table: table.New(chunks)}
	for i := range l.slots {
		entry := table.Entry{Deadline: l.deadline(i)}
		if b := l.blob(i); b != nil {
			entry.Object = b
		} else {
			entry.Value = l.value(i)
		}
		h.put(chunks, l.name(i), entry)
	}
	l.blobs = nil
	return h
}
