package table

import (
	"runtime"
	"slices"
)

// Prefetch reads the memory that looking up the keys will need. A lookup in a large table misses the
// processor's cache three times, each miss waiting for the one before: at the page, at the slot and at
// the record. Taking one step for many keys before the next lets their misses overlap.
func (t *Table) Prefetch(keys [][]byte) {
	const together, cacheLine = 32, 64
	var lookups [together]struct {
		page    *page
		tag     uint32
		address uint32
		slot    int
	}
	var sum int
	for keys := range slices.Chunk(keys, together) {
		batch := lookups[:len(keys)]
		for i, key := range keys {
			hash := t.hash(key)
			batch[i].page, batch[i].tag = t.page(t.pageOf(hash)), tagOf(hash)
		}
		for i := range batch {
			l := &batch[i]
			l.slot = l.page.home(l.tag)
			sum += l.page.live + len(l.page.each[2]) + len(l.page.each[5])
		}
		for i := range batch {
			if l := &batch[i]; len(l.page.slots) > 0 {
				sum += int(l.page.slots[l.slot])
			}
		}
		for i := range batch {
			l := &batch[i]
			l.address = l.page.likelyAddress(l.tag, l.slot)
		}
		for i := range batch {
			if slab, offset := batch[i].page.locate(batch[i].address); cap(slab) > 0 {
				slab, at, last := slab[:cap(slab)], int(offset), cap(slab)-1
				sum += int(slab[min(at, last)]) + int(slab[min(at+cacheLine, last)]) + int(slab[min(at+2*cacheLine, last)])
			}
		}
	}
	runtime.KeepAlive(sum) // or the compiler would drop the reads
}

// likelyAddress returns where the first record with the tag is, or else where a new record would go.
func (c *contents) likelyAddress(tag uint32, slot int) uint32 {
	for ; len(c.slots) > 0 && c.slots[slot] != 0; slot = c.after(slot) {
		if c.tag(slot) == tag {
			return c.address(slot)
		}
	}
	return c.end()
}
