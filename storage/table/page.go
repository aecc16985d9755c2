package table

import (
	"bytes"
	"math/bits"
	"runtime"
)

// contents holds a page's entries: their records, and an open-addressed index of them.
//
//	slot: tag (10 bits) · address of the record + 1 (22 bits); 0 if free
//	tag:  top 5 bits of the hash · stripe (5 bits)
//
// A stripe is one of the parts into which the order of a scan divides the page (scan.go).
type contents struct {
	slots []uint32
	count int
	depth uint8 // as Table.depth has it
	// Every deadline before calm, or every one if calm is 0, is in one of the stripes in soon. Short-lived keys
	// among lasting ones then expire without a search of the whole page.
	soon uint32
	calm int64
	slabs
	outside []outsider
	weight  int // of all that is outside
}

const (
	tagBits    = 32 - addressBits
	stripeBits = 5
	stripes    = 1 << stripeBits
	allStripes = 1<<stripes - 1
)

func newContents(depth uint8, entries, size int) contents {
	return contents{slots: make([]uint32, slotsFor(entries)), depth: depth, slabs: newSlabs(size)}
}

func slotsFor(entries int) int { return entries*7/4 + 4 }

func (c *contents) tagOf(hash uint64) uint32 {
	stripe := bits.Reverse8(uint8(hash>>(c.depth%64))) >> (8 - stripeBits)
	return uint32(hash>>(64-tagBits))&^(stripes-1) | uint32(stripe)
}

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

// records yields every record with its slot.
func (c *contents) records(yield func(int, record) bool) { c.recordsIn(allStripes, yield) }

// recordsIn is records for the stripes whose bits are set. Which slots those are cannot be predicted, so it
// lists them without a branch, and then reads a byte of each record so that their cache misses overlap.
func (c *contents) recordsIn(chosen uint32, yield func(int, record) bool) {
	var used [64]int
	for start := 0; start < len(c.slots); start += len(used) {
		count := 0
		for i, slot := range c.slots[start:min(start+len(used), len(c.slots))] {
			used[count] = start + i
			count += int(min(slot, 1) & (chosen >> (slot >> addressBits % stripes)))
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
	tag := c.tagOf(hash)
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

// put sets a key's entry. One that it replaces passes its stamp on, and is left in old without its Value.
// stamped is hasStamp or 0. The key or the Value may lie in a slab.
func (c *contents) put(hash uint64, key []byte, entry, old *Entry, stamped byte) (slot int, replaced bool) {
	var stamp uint32
	var spare int
	if entry.Deadline != 0 && (c.calm == 0 || entry.Deadline < c.calm) {
		c.soon |= 1 << (c.tagOf(hash) % stripes)
	}
	slot, r := c.find(hash, key)
	if replaced = r != nil; replaced {
		old.Kind, old.Deadline, old.Object = r.kind(), r.deadline(), c.object(r)
		alike := old.Object == entry.Object && old.Kind == entry.Kind && (old.Deadline == 0) == (entry.Deadline == 0)
		if alike && (old.Object != nil || r.overwrite(entry.Value)) {
			r.setDeadline(entry.Deadline)
			return slot, true
		}
		if stamp = r.stamp(); alike && len(entry.Value) > r.valueSize() { // it is likely to grow again
			spare = min(len(entry.Value)/8, maxSpare)
		}
		c.release(r)
		c.slots[slot] = 0 // so that repacking leaves the old record behind
	} else if c.count++; c.crowded() {
		c.reindex()
		slot = c.freeSlot(c.tagOf(hash))
	}
	c.point(slot, c.tagOf(hash), c.write(key, entry, stamped, spare))
	if stamp != 0 {
		c.record(slot).setStamp(stamp)
	}
	return slot, replaced
}

// write adds a record and returns its address.
func (c *contents) write(key []byte, entry *Entry, stamped byte, spare int) uint32 {
	var keyIndex, objectIndex [indexSize]byte
	flags, value := flagsOf(entry)|stamped, entry.Value
	if len(key) > maxPackedKey {
		flags |= hasLongKey
		key = c.keepOutside(outsider{&longKey{bytes: bytes.Clone(key)}, len(key)}, keyIndex[:])
	}
	if entry.Object != nil {
		value = c.keepOutside(outsider{object: entry.Object}, objectIndex[:])
	}
	address, r := c.reserve(recordSize(flags, key, value) + spare)
	r.fill(flags, entry.Deadline, key, value)
	r.setSizes(len(value), spare)
	return address
}

// adopt adds another page's record, whose key is not here yet.
func (c *contents) adopt(hash uint64, from *contents, original record) {
	if c.count++; c.crowded() {
		c.reindex()
	}
	address, r := c.reserve(original.size())
	copy(r, original)
	if r[0]&hasLongKey != 0 {
		c.keepOutside(from.outside[r.index(r.keyStart())], r[r.keyStart():])
	}
	if r[0]&hasObject != 0 {
		c.keepOutside(*from.holder(r), r[r.valueStart():])
	}
	tag := c.tagOf(hash)
	c.point(c.freeSlot(tag), tag, address)
}

func (c *contents) reserve(size int) (address uint32, r record) {
	if !c.fits(size) {
		if room := c.step(size); !c.extend(room) {
			c.repack(room)
		}
	}
	return c.take(size)
}

// step is by how much to grow for a record. Steps of about one size reuse each other's memory, and
// stepRecords double a page before its slabs run out. Records tend to be alike, so it is a multiple of this one.
func (c *contents) step(size int) int {
	const stepRecords, least = 10, 128
	room := max(c.live*stepRecords/min(max(c.count, 2*stepRecords), fullestPage), least)
	return max((room+size/2)/size, 1) * size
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
	if int(c.held) > 2*c.live+MaxValue {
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
