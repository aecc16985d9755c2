package dictionary

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"unsafe"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// timed is packed items whose values each end in a deadline. It is stored as a listed is, and takes less
// than half the memory.
type timed struct {
	items    packed
	earliest int64
}

const deadlineSize = 6 // bytes, little-endian

func appendDeadline(value []byte, deadline int64) []byte {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(value, uint32(deadline)), uint16(deadline>>32))
}

func cutDeadline(both []byte) (value []byte, deadline int64) {
	value, tail := both[:len(both)-deadlineSize], both[len(both)-deadlineSize:]
	return value, int64(binary.LittleEndian.Uint32(tail)) | int64(binary.LittleEndian.Uint16(tail[4:]))<<32
}

// timedOf returns nil if the items do not fit.
func timedOf(items iter.Seq[keyspace.Item]) *timed {
	t := &timed{items: emptyPacked(nil, false)}
	for item := range items {
		if _, fits := t.put(item.Member, item.Value, item.Deadline); !fits {
			return nil
		}
	}
	return t
}

func (t *timed) get(name []byte) (value []byte, deadline int64, found bool) {
	start, end, both := t.items.find(name)
	if start == end {
		return nil, 0, false
	}
	value, deadline = cutDeadline(both)
	return value, deadline, true
}

func (t *timed) all(yield func(keyspace.Item) bool) {
	for item := range t.items.all {
		if item.Value, item.Deadline = cutDeadline(item.Value); !yield(item) {
			return
		}
	}
}

func (t *timed) put(name, value []byte, deadline int64) (added, fits bool) {
	if len(value) > keyspace.MaxPacked || deadline>>(8*deadlineSize) != 0 {
		return false, false
	}
	both := appendDeadline(append(make([]byte, 0, 128), value...), deadline)
	t.items, added, fits = t.items.put(name, both, func(size int) packed {
		if size > cap(t.items) {
			return append(slices.Grow(packed(nil), size), t.items...)
		}
		return t.items
	})
	if added {
		t.earliest = keyspace.Earlier(t.earliest, deadline)
	} else {
		t.findEarliest()
	}
	return added, fits
}

func (t *timed) delete(name []byte) bool {
	start, end, _ := t.items.find(name)
	if start < end {
		t.items = t.items.cut(start, end)
		t.findEarliest()
	}
	return start < end
}

func (t *timed) findEarliest() {
	t.earliest = 0
	for item := range t.all {
		t.earliest = keyspace.Earlier(t.earliest, item.Deadline)
	}
}

func (t *timed) overdue(now int64) (names [][]byte) {
	for item := range t.all {
		if item.Deadline != 0 && item.Deadline < now {
			names = append(names, bytes.Clone(item.Member))
		}
	}
	return names
}

func (t *timed) due() int64 { return t.earliest }

func (t *timed) memory() int { return int(unsafe.Sizeof(*t)) + cap(t.items) }

func (t *timed) Drop(*storage.Chunks) {}
