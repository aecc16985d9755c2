package table

import "runtime"

// Lookup is a key that is about to be looked up.
type Lookup struct {
	Table *Table
	Key   []byte
}

// together is how many lookups take their steps at once.
const together = 32

const cacheLine = 64

// Uncached is the number of entries from which lookups are likely to miss the processor's cache.
const Uncached = 20_000

// Prefetch is the function of that name for keys of one table.
func (t *Table) Prefetch(keys [][]byte) {
	var lookups [together]Lookup
	for i, key := range keys {
		if lookups[i%together] = (Lookup{t, key}); (i+1)%together == 0 || i+1 == len(keys) {
			Prefetch(lookups[:i%together+1])
		}
	}
}

// Expect is Prefetch where that pays: for several keys of a large table.
func (t *Table) Expect(keys [][]byte) {
	const stayCached = 256 // keys
	if len(keys) > 1 && t.count > Uncached {
		t.Prefetch(keys[:min(len(keys), stayCached)])
	}
}

// Prefetch reads the memory that some lookups will need. One in a large table misses the processor's cache
// three times, each miss waiting for the one before: at the page, at the slot and at the record. Taking one
// step for many keys before the next lets their misses overlap.
func Prefetch(lookups []Lookup) {
	var steps [together]struct {
		hash    uint64
		page    *page
		tag     uint32
		address uint32
		slot    int
	}
	var sum int
	for ; len(lookups) > 0; lookups = lookups[min(len(lookups), together):] {
		batch := steps[:min(len(lookups), together)]
		for i := range batch {
			l := &lookups[i]
			hash := l.Table.hash(l.Key)
			batch[i].hash, batch[i].page = hash, l.Table.page(l.Table.pageOf(hash))
		}
		for i := range batch {
			p := batch[i].page
			sum += p.count + len(p.each[0]) + len(p.each[3]) + len(p.each[5]) + p.weight
		}
		for i := range batch {
			l := &batch[i]
			l.tag = l.page.tagOf(l.hash)
			l.slot = l.page.home(l.tag)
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
