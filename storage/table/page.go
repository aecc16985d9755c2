package table

import (
	"bytes"
	"encoding/binary"
	"runtime"
)

// contents holds a page's entries: their records, and an open-addressed index of them.
//
//	slot: top 10 bits of the hash · address of the record + 1 (22 bits); 0 if free
type contents struct {
	slots  []uint32
	count  int
	weight int // of all that is outside
	slabs
	outside []outsider
}

const tagBits = 32 - addressBits

func newContents(entries, size int) contents {
	return contents{slots: make([]uint32, slotsFor(entries)), slabs: newSlabs(size)}
}

func slotsFor(entries int) int { return entries*7/4 + 4 }

func tagOf(hash uint64) uint32 { return uint32(hash >> (64 - tagBits)) }

func (c *contents) tag(slot int) uint32     { return c.slots[slot] >> addressBits }
func (c *contents) address(slot int) uint32 { return c.slots[slot]&addressMask - 1 }
func (c *contents) record(slot int) record  { return c.at(c.address(slot)) }

func (c *contents) point(slot int, tag, address uint32) {
	c.slots[slot] = tag<<addressBits | (address + 1)
}

// home is the slot where the search for a tag begins.
func (c *contents) home(tag uint32) int { return int(tag) * len(c.slots) >> tagBits }

func (c *contents) after(slot int) int {
	if slot++; slot == len(c.slots) {
		return 0
	}
	return slot
}

func (c *contents) entry(r record) Entry {
	return Entry{r.kind(), r.deadline(), r.value(), c.object(r)}
}

// records yields every record with its slot. Which slots are in use cannot be predicted, so it lists them
// without a branch, and then reads a byte of each record so that their cache misses overlap (BenchmarkScan).
func (c *contents) records(yield func(int, record) bool) {
	var used [64]int
	for start := 0; start < len(c.slots); start += len(used) {
		count := 0
		for slot := start; slot < min(start+len(used), len(c.slots)); slot++ {
			used[count] = slot
			count += int(min(c.slots[slot], 1))
		}
		var sum byte
		for _, slot := range used[:count] {
			sum += c.record(slot)[0]
		}
		runtime.KeepAlive(sum)
		for _, slot := range used[:count] {
			if !yield(slot, c.record(slot)) {
				return
			}
		}
	}
}

// find returns the key's slot and record, or else the free slot where it would go.
func (c *contents) find(hash uint64, key []byte) (slot int, r record) {
	if len(c.slots) == 0 {
		return 0, nil
	}
	tag := tagOf(hash)
	for slot = c.home(tag); c.slots[slot] != 0; slot = c.after(slot) {
		if c.tag(slot) != tag {
			continue
		}
		if r = c.record(slot); bytes.Equal(c.key(r), key) {
			return slot, r
		}
	}
	return slot, nil
}

// put sets a key's entry, and keeps the stamp of one that it replaces. stamped is hasStamp or 0. The key
// or the Value may lie in a slab.
func (c *contents) put(hash uint64, key []byte, entry Entry, stamped byte) (slot int, old Entry, replaced bool) {
	var stamp uint32
	slot, r := c.find(hash, key)
	if replaced = r != nil; replaced {
		old = Entry{Kind: r.kind(), Deadline: r.deadline(), Object: c.object(r)}
		place := r.value()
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
	c.point(slot, tagOf(hash), c.write(key, entry, stamped))
	if stamp != 0 {
		c.record(slot).setStamp(stamp)
	}
	return slot, old, replaced
}

// write adds a record and returns its address.
func (c *contents) write(key []byte, entry Entry, flags byte) uint32 {
	var keyIndex, objectIndex [indexSize]byte
	flags, value := flags|entry.Kind<<kindShift, entry.Value
	if len(key) > maxPackedKey {
		flags |= hasLongKey
		key = c.keepOutside(outsider{&longKey{bytes: bytes.Clone(key)}, len(key)}, keyIndex[:])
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
	start := keyStart(flags)
	address, r := c.reserve(start + len(key) + len(value))
	r[0], r[1] = flags, byte(len(key))
	binary.LittleEndian.PutUint16(r[2:], uint16(len(value)))
	r.setDeadline(entry.Deadline)
	copy(r[start:], key)
	copy(r[start+len(key):], value)
	return address
}

// adopt adds another page's record, whose key is not here yet.
func (c *contents) adopt(from *contents, slot int) {
	if c.count++; c.crowded() {
		c.reindex()
	}
	original := from.record(slot)
	address, r := c.reserve(original.size())
	copy(r, original)
	if r[0]&hasLongKey != 0 {
		c.keepOutside(from.outside[r.index(r.keyStart())], r[r.keyStart():])
	}
	if r[0]&hasObject != 0 {
		c.keepOutside(*from.holder(r), r[r.valueStart():])
	}
	c.point(c.freeSlot(from.tag(slot)), from.tag(slot), address)
}

func (c *contents) reserve(size int) (address uint32, r record) {
	if !c.fits(size) && !c.extend(size) {
		c.repack(c.step(size))
	}
	return c.take(size)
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
		if c.distance(c.home(c.tag(next)), next) >= c.distance(slot, next) {
			c.slots[slot], slot = c.slots[next], next
		}
	}
	c.slots[slot] = 0
	if c.held > 2*c.live+MaxValue {
		c.repack(0)
	}
	return entry
}

// distance is the number of steps that a search takes from one slot to another.
func (c *contents) distance(from, to int) int {
	if to < from {
		to += len(c.slots)
	}
	return to - from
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
			c.slots[c.freeSlot(used>>addressBits)] = used
		}
	}
}

// repack moves the live records to one fresh slab, with room for at least extra bytes.
func (c *contents) repack(extra int) {
	fresh := newSlabs(c.live + extra)
	for slot, r := range c.records {
		address, room := fresh.take(r.size())
		copy(room, r)
		c.point(slot, c.tag(slot), address)
	}
	c.slabs = fresh
}
