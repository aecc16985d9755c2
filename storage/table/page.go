package table

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// contents holds a page's entries: a slab of records, and an open-addressed index into it.
//
//	record: kind<<3|flags (1) · key size (1) · value size (2) · [deadline (8)] · key · value
//	slot:   top 10 bits of the hash · offset of the record + 1 (22 bits); 0 if free
//
// An object, or a key of more than maxPackedKey bytes, is kept in outside. The record then has its
// index there, as the value or as the key.
type contents struct {
	slots   []uint32
	slab    []byte
	count   int
	live    int // bytes of the slab that are still in use
	outside []outsider
}

type outsider struct {
	key    []byte
	object Object
}

const (
	hasDeadline = 1 << iota
	hasObject
	hasLongKey
	kindShift = 3

	headerSize   = 4
	indexSize    = 2
	maxPackedKey = 0xff

	tagBits    = 10
	offsetBits = 32 - tagBits
	offsetMask = 1<<offsetBits - 1
)

func newContents(entries, size int) contents {
	return contents{slots: make([]uint32, slotsFor(entries)), slab: slices.Grow([]byte(nil), size+size/4)}
}

func slotsFor(entries int) int { return entries*7/4 + 4 }

func tagOf(hash uint64) uint32 { return uint32(hash >> (64 - tagBits)) }

// home is the slot where the search for a tag begins.
func (c *contents) home(tag uint32) int { return int(tag) * len(c.slots) >> tagBits }

func (c *contents) after(slot int) int {
	if slot++; slot == len(c.slots) {
		return 0
	}
	return slot
}

// record is a slab from the start of a record on.
type record []byte

func (c *contents) record(slot int) record { return c.slab[c.slots[slot]&offsetMask-1:] }

func (r record) keyStart() int   { return headerSize + int(r[0]&hasDeadline)*8 }
func (r record) valueStart() int { return r.keyStart() + int(r[1]) }
func (r record) size() int       { return r.valueStart() + int(binary.LittleEndian.Uint16(r[2:])) }
func (r record) index(at int) int {
	return int(binary.LittleEndian.Uint16(r[at:]))
}

func (c *contents) key(r record) []byte {
	if r[0]&hasLongKey != 0 {
		return c.outside[r.index(r.keyStart())].key
	}
	return r[r.keyStart():r.valueStart():r.valueStart()]
}

func (c *contents) entry(r record) Entry {
	entry := Entry{Kind: r[0] >> kindShift}
	if r[0]&hasDeadline != 0 {
		entry.Deadline = int64(binary.LittleEndian.Uint64(r[headerSize:]))
	}
	if r[0]&hasObject != 0 {
		entry.Object = c.outside[r.index(r.valueStart())].object
	} else {
		entry.Value = r[r.valueStart():r.size():r.size()]
	}
	return entry
}

// all yields every key with its entry.
func (c *contents) all(yield func([]byte, Entry) bool) {
	for slot, used := range c.slots {
		if used != 0 && !yield(c.key(c.record(slot)), c.entry(c.record(slot))) {
			return
		}
	}
}

// find returns the key's slot, or else the free slot where it would go.
func (c *contents) find(hash uint64, key []byte) (slot int, found bool) {
	if len(c.slots) == 0 {
		return 0, false
	}
	tag := tagOf(hash)
	for slot = c.home(tag); c.slots[slot] != 0; slot = c.after(slot) {
		if c.slots[slot]>>offsetBits == tag && bytes.Equal(c.key(c.record(slot)), key) {
			return slot, true
		}
	}
	return slot, false
}

func (c *contents) get(hash uint64, key []byte) (Entry, bool) {
	slot, found := c.find(hash, key)
	if !found {
		return Entry{}, false
	}
	return c.entry(c.record(slot)), true
}

// put may be given a key or a Value that lies in the slab.
func (c *contents) put(hash uint64, key []byte, entry Entry) (old Entry, replaced bool) {
	slot, replaced := c.find(hash, key)
	if replaced {
		r := c.record(slot)
		old = c.entry(r)
		fits := old.Object == nil && entry.Object == nil && len(old.Value) == len(entry.Value)
		if fits && old.Kind == entry.Kind && (old.Deadline == 0) == (entry.Deadline == 0) {
			copy(old.Value, entry.Value)
			if entry.Deadline != 0 {
				binary.LittleEndian.PutUint64(r[headerSize:], uint64(entry.Deadline))
			}
			old.Value = nil
			return old, true
		}
		old.Value = nil
		c.release(r)
	} else {
		if c.count++; c.count*8 > len(c.slots)*7 {
			c.reindex()
			slot, _ = c.find(hash, key)
		}
	}
	c.slots[slot] = 0 // so that repacking leaves the old record behind
	c.slots[slot] = tagOf(hash)<<offsetBits | (c.write(key, entry) + 1)
	return old, replaced
}

// write adds a record to the slab and returns its offset.
func (c *contents) write(key []byte, entry Entry) uint32 {
	var keyIndex, objectIndex [indexSize]byte
	flags, value := entry.Kind<<kindShift, entry.Value
	if len(key) > maxPackedKey {
		flags |= hasLongKey
		key = c.keepOutside(outsider{key: bytes.Clone(key)}, keyIndex[:])
	}
	if entry.Object != nil {
		flags |= hasObject
		value = c.keepOutside(outsider{object: entry.Object}, objectIndex[:])
	}
	if entry.Deadline != 0 {
		flags |= hasDeadline
	}
	size := headerSize + int(flags&hasDeadline)*8 + len(key) + len(value)
	if cap(c.slab)-len(c.slab) < size {
		c.repack(size)
	}
	offset := len(c.slab)
	if len(value) > MaxValue || offset >= offsetMask {
		panic("table: a value or a page is too large")
	}
	slab := binary.LittleEndian.AppendUint16(append(c.slab, flags, byte(len(key))), uint16(len(value)))
	if entry.Deadline != 0 {
		slab = binary.LittleEndian.AppendUint64(slab, uint64(entry.Deadline))
	}
	c.slab = append(append(slab, key...), value...)
	c.live += size
	return uint32(offset)
}

// keepOutside stores o and writes where into index.
func (c *contents) keepOutside(o outsider, index []byte) []byte {
	i := slices.IndexFunc(c.outside, func(o outsider) bool { return o.key == nil && o.object == nil })
	if i < 0 {
		i, c.outside = len(c.outside), append(c.outside, o)
	}
	c.outside[i] = o
	binary.LittleEndian.PutUint16(index, uint16(i))
	return index
}

// release frees what a record holds, but leaves its bytes as they are.
func (c *contents) release(r record) {
	if r[0]&hasLongKey != 0 {
		c.outside[r.index(r.keyStart())] = outsider{}
	}
	if r[0]&hasObject != 0 {
		c.outside[r.index(r.valueStart())] = outsider{}
	}
	c.live -= r.size()
}

func (c *contents) remove(slot int) Entry {
	r := c.record(slot)
	entry := c.entry(r)
	c.release(r)
	c.count--

	// Close the gap, so that no search stops short of an entry that had to skip this slot.
	for next := c.after(slot); c.slots[next] != 0; next = c.after(next) {
		home := c.home(c.slots[next] >> offsetBits)
		if (next-home+len(c.slots))%len(c.slots) >= (next-slot+len(c.slots))%len(c.slots) {
			c.slots[slot], slot = c.slots[next], next
		}
	}
	c.slots[slot] = 0
	if cap(c.slab) > 3*c.live+1024 {
		c.repack(0)
	}
	return entry
}

// reindex sizes the slots for the count.
func (c *contents) reindex() {
	old := c.slots
	c.slots = make([]uint32, slotsFor(c.count))
	for _, used := range old {
		if used != 0 {
			slot := c.home(used >> offsetBits)
			for c.slots[slot] != 0 {
				slot = c.after(slot)
			}
			c.slots[slot] = used
		}
	}
}

// repack moves the live records to a fresh slab with room for at least extra bytes.
func (c *contents) repack(extra int) {
	slab := slices.Grow([]byte(nil), c.live+extra+max(c.live/4, 256))
	for slot, used := range c.slots {
		if used != 0 {
			r := c.record(slot)
			c.slots[slot] = used&^offsetMask | uint32(len(slab)+1)
			slab = append(slab, r[:r.size()]...)
		}
	}
	c.slab = slab
}
