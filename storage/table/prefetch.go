package table

import "slices"

// Prefetch reads the memory that looking up the keys will need. A lookup in a large table misses the
// processor's cache three times, each miss waiting for the one before: at the page, at the slot and at
// the record. Taking one step for many keys before the next lets their misses overlap.
func (t *Table) Prefetch(keys [][]byte) {
	const together = 32
	var lookups [together]struct {
		page *page
		tag  uint32
		slot int
	}
	var sum int // of what was read, or the compiler would drop the reads
	for keys := range slices.Chunk(keys, together) {
		batch := lookups[:len(keys)]
		for i, key := range keys {
			hash := t.hash(key)
			batch[i].page, batch[i].tag = t.page(t.pageOf(hash)), tagOf(hash)
		}
		for i := range batch {
			l := &batch[i]
			l.slot = l.page.home(l.tag)
			sum += l.page.weight + int(l.page.due.At())
		}
		for i := range batch {
			if l := &batch[i]; len(l.page.slots) > 0 {
				sum += int(l.page.slots[l.slot])
			}
		}
		for i := range batch {
			l := &batch[i]
			l.slot = l.page.likelyOffset(l.tag, l.slot)
		}
		for i := range batch {
			const cacheLine = 64
			if l, slab := &batch[i], batch[i].page.slab; cap(slab) > 0 {
				slab = slab[:cap(slab)]
				last := len(slab) - 1
				sum += int(slab[min(l.slot, last)]) + int(slab[min(l.slot+cacheLine, last)]) + int(slab[min(l.slot+2*cacheLine, last)])
			}
		}
	}
	t.prefetched = sum
}

// likelyOffset returns where the first record with the tag is, or else where a new record would go.
func (c *contents) likelyOffset(tag uint32, slot int) int {
	for ; len(c.slots) > 0 && c.slots[slot] != 0; slot = c.after(slot) {
		if c.slots[slot]>>offsetBits == tag {
			return int(c.slots[slot]&offsetMask - 1)
		}
	}
	return len(c.slab)
}
