package table

import (
	"iter"
	"runtime"
)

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

// Few is the number of keys that are not worth a Prefetch of their own, since those of a whole pipeline
// have usually had one together.
const Few = 8

// Expected yields every step-th of some words with its index. They are keys that are about to be looked up,
// and it prefetches them where that pays. The table may change meanwhile, or be nil.
func (t *Table) Expected(words [][]byte, step int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i, prefetched := 0, 0; i < len(words); i += step {
			if i >= prefetched && len(words)-i > Few*step {
				t.prefetchFirst(words[i:], step)
				prefetched = i + together*step
			}
			if !yield(i, words[i]) {
				return
			}
		}
	}
}

func (t *Table) prefetchFirst(words [][]byte, step int) {
	if t == nil || t.count <= Uncached {
		return
	}
	lookups := make([]Lookup, 0, together)
	for i := 0; i < len(words) && len(lookups) < together; i += step {
		lookups = append(lookups, Lookup{t, words[i]})
	}
	Prefetch(lookups)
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
