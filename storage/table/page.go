package table

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// contents holds a page's entries: a slab of records, and an open-addressed index into it.
//
//	record: kind<<4|flags (1) · key size (1) · value size (2) · [stamp (4)] · [deadline (8)] · key · value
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
	weight  int // of all that is outside
}

type outsider struct {
	key    []byte
	object Object
	weight int
}

const (
	hasDeadline = 1 << iota
	hasObject
	hasStamp // equals the size of a stamp
	hasLongKey
	kindShift = 4

	headerSize   = 4
	indexSize    = 2
	maxPackedKey = 0xff

	tagBits    = 10
	offsetBits = 32 - tagBits
	offsetMask = 1<<offsetBits - 1
)

func newContents(entries, size int) contents {
	return contents{slots: make([]uint32, slotsFor(entries)), slab: slices.Grow([]byte(nil), size+size/8)}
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

// keyStart is where the key begins in a record with the given flags.
func keyStart(flags byte) int { return headerSize + int(flags&hasStamp) + int(flags&hasDeadline)*8 }

func (r record) keyStart() int   { return keyStart(r[0]) }
func (r record) valueStart() int { return r.keyStart() + int(r[1]) }
func (r record) size() int       { return r.valueStart() + int(binary.LittleEndian.Uint16(r[2:])) }
func (r record) index(at int) int {
	return int(binary.LittleEndian.Uint16(r[at:]))
}

func (r record) stamp() uint32 {
	if r[0]&hasStamp == 0 {
		return 0
	}
	return binary.LittleEndian.Uint32(r[headerSize:])
}

func (r record) setStamp(stamp uint32) { binary.LittleEndian.PutUint32(r[headerSize:], stamp) }

func (r record) deadline() int64 {
	if r[0]&hasDeadline == 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(r[r.keyStart()-8:]))
}

func (r record) setDeadline(deadline int64) {
	if deadline != 0 {
		binary.LittleEndian.PutUint64(r[r.keyStart()-8:], uint64(deadline))
	}
}

// holder returns where the object of a record is kept.
func (c *contents) holder(r record) *outsider { return &c.outside[r.index(r.valueStart())] }

func (c *contents) key(r record) []byte {
	if r[0]&hasLongKey != 0 {
		return c.outside[r.index(r.keyStart())].key
	}
	return r[r.keyStart():r.valueStart():r.valueStart()]
}

func (r record) kind() uint8 { return r[0] >> kindShift }

// value returns the packed value, or nil if the record has an object.
func (r record) value() []byte {
	if r[0]&hasObject != 0 {
		return nil
	}
	end := r.size()
	return r[r.valueStart():end:end]
}

func (c *contents) object(r record) Object {
	if r[0]&hasObject == 0 {
		return nil
	}
	return c.holder(r).object
}

func (c *contents) entry(r record) Entry {
	return Entry{r.kind(), r.deadline(), r.value(), c.object(r)}
}

// records yields every record.
func (c *contents) records(yield func(record) bool) {
	for slot, used := range c.slots {
		if used != 0 && !yield(c.record(slot)) {
			return
		}
	}
}

// all yields every key with its entry.
func (c *contents) all(yield func([]byte, Entry) bool) {
	for r := range c.records {
		if !yield(c.key(r), c.entry(r)) {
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

// put sets a key's entry, and keeps the stamp of one that it replaces. stamped is hasStamp or 0. The key
// or the Value may lie in the slab.
func (c *contents) put(hash uint64, key []byte, entry Entry, stamped byte) (slot int, old Entry, replaced bool) {
	var stamp uint32
	slot, replaced = c.find(hash, key)
	if replaced {
		r := c.record(slot)
		old = c.entry(r)
		place := old.Value
		old.Value = nil
		fits := old.Object == entry.Object && (old.Object != nil || len(place) == len(entry.Value))
		if fits && old.Kind == entry.Kind && (old.Deadline == 0) == (entry.Deadline == 0) {
			copy(place, entry.Value)
			r.setDeadline(entry.Deadline)
			return slot, old, true
		}
		stamp = r.stamp()
		c.release(r)
		c.slots[slot] = 0 // so that repacking leaves the old record behind
	} else if c.count++; c.crowded() {
		c.reindex()
		slot = c.freeSlot(tagOf(hash))
	}
	offset := c.write(key, entry, stamped)
	c.slots[slot] = tagOf(hash)<<offsetBits | (offset + 1)
	if stamp != 0 {
		c.record(slot).setStamp(stamp)
	}
	return slot, old, replaced
}

// write adds a record to the slab and returns its offset.
func (c *contents) write(key []byte, entry Entry, flags byte) uint32 {
	var keyIndex, objectIndex [indexSize]byte
	flags, value := flags|entry.Kind<<kindShift, entry.Value
	if len(key) > maxPackedKey {
		flags |= hasLongKey
		key = c.keepOutside(outsider{key: bytes.Clone(key), weight: len(key)}, keyIndex[:])
	}
	if entry.Object != nil {
		flags |= hasObject
		value = c.keepOutside(outsider{object: entry.Object}, objectIndex[:])
	}
	if entry.Deadline != 0 {
		flags |= hasDeadline
	}
	if len(value) > MaxValue {
		panic("table: a value is too large to be packed")
	}
	offset, r := c.reserve(keyStart(flags) + len(key) + len(value))
	r[0], r[1] = flags, byte(len(key))
	binary.LittleEndian.PutUint16(r[2:], uint16(len(value)))
	r.setDeadline(entry.Deadline)
	copy(r[r.keyStart():], key)
	copy(r[r.valueStart():], value)
	return offset
}

// adopt adds another page's record, whose key is not here yet.
func (c *contents) adopt(hash uint64, from *contents, original record) {
	if c.count++; c.crowded() {
		c.reindex()
	}
	offset, r := c.reserve(original.size())
	copy(r, original)
	if r[0]&hasLongKey != 0 {
		c.keepOutside(from.outside[r.index(r.keyStart())], r[r.keyStart():])
	}
	if r[0]&hasObject != 0 {
		c.keepOutside(*from.holder(r), r[r.valueStart():])
	}
	c.slots[c.freeSlot(tagOf(hash))] = tagOf(hash)<<offsetBits | (offset + 1)
}

// reserve adds room for a record to the slab. It is all zeros, since no byte of a slab is used twice.
func (c *contents) reserve(size int) (offset uint32, r record) {
	switch {
	case cap(c.slab)-len(c.slab) >= size:
	case len(c.slab) == c.live: // with nothing to leave out a move is cheap, and small steps waste less
		c.slab = append(slices.Grow([]byte(nil), c.live+size+max(c.live/8, 64)), c.slab...)
	default:
		c.repack(size)
	}
	start := len(c.slab)
	if start >= offsetMask {
		panic("table: a page is too large")
	}
	c.slab = c.slab[:start+size]
	c.live += size
	return uint32(start), c.slab[start:]
}

// keepOutside stores o and writes where into index.
func (c *contents) keepOutside(o outsider, index []byte) []byte {
	i := slices.IndexFunc(c.outside, func(o outsider) bool { return o.key == nil && o.object == nil })
	if i < 0 {
		i, c.outside = len(c.outside), append(c.outside, o)
	}
	c.outside[i] = o
	c.weight += o.weight
	binary.LittleEndian.PutUint16(index, uint16(i))
	return index
}

func (c *contents) letGo(index int) {
	c.weight -= c.outside[index].weight
	c.outside[index] = outsider{}
}

// release frees what a record holds, but leaves its bytes as they are.
func (c *contents) release(r record) {
	if r[0]&hasLongKey != 0 {
		c.letGo(r.index(r.keyStart()))
	}
	if r[0]&hasObject != 0 {
		c.letGo(r.index(r.valueStart()))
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
	if cap(c.slab) > 2*c.live+1024 {
		c.repack(0)
	}
	return entry
}

func (c *contents) crowded() bool { return c.count*8 > len(c.slots)*7 }

// freeSlot returns where a key that is not here would go.
func (c *contents) freeSlot(tag uint32) int {
	slot := c.home(tag)
	for c.slots[slot] != 0 {
		slot = c.after(slot)
	}
	return slot
}

// reindex sizes the slots for the count.
func (c *contents) reindex() {
	old := c.slots
	c.slots = make([]uint32, slotsFor(c.count))
	for _, used := range old {
		if used != 0 {
			c.slots[c.freeSlot(used>>offsetBits)] = used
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
