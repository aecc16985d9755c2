package table

import (
	"iter"
	"runtime"
	"slices"
)

// Lookup is a key that is about to be looked up.
type Lookup struct {
	Table *Table
	Key   []byte
}

// together is how many lookups take their steps at once.
const together = 32

const cacheLine = 64

// recordLines is the most cache lines that are prefetched of a record.
const recordLines = 3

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
	for batch := range slices.Chunk(lookups, together) {
		prefetch(batch)
	}
}

func prefetch(lookups []Lookup) {
	var (
		hashes [together]uint64
		listed [together]**page
		slots  = make([]*uint32, 0, together)
		lines  = make([]*byte, 0, recordLines*together)
	)
	for i, l := range lookups {
		hashes[i] = l.Table.hash(l.Key)
		listed[i] = l.Table.listing(l.Table.pageOf(hashes[i]))
	}
	sum := 0
	for _, at := range listed[:len(lookups)] {
		p := *at
		sum += p.count + len(p.each[0]) + len(p.each[3]) + len(p.each[5]) + p.weight
	}
	runtime.KeepAlive(sum)
	for i, at := range listed[:len(lookups)] {
		if p := *at; len(p.slots) > 0 {
			slots = append(slots, &p.slots[p.home(p.tagOf(hashes[i]))])
		}
	}
	touch(slots)
	for i, at := range listed[:len(lookups)] {
		lines = (*at).appendLines(lines, hashes[i])
	}
	touch(lines)
}

// touch reads some memory. The fewer instructions lie between two reads, the more of them are under way
// at once, so their addresses are worked out beforehand (BenchmarkPrefetch).
func touch[T byte | uint32](places []*T) {
	var sum T
	for _, place := range places {
		sum += *place
	}
	runtime.KeepAlive(sum) // or the compiler would drop the reads
}

// appendLines appends a byte of each cache line that a key's record is likely to have.
func (c *contents) appendLines(lines []*byte, hash uint64) []*byte {
	slab, offset := c.locate(c.likelyAddress(c.tagOf(hash)))
	r := slab[offset:cap(slab)]
	r = r[:min(len(r), int(uint32(c.live)/uint32(c.count+1))+1, (recordLines-1)*cacheLine)]
	for i := 0; i < len(r); i += cacheLine {
		lines = append(lines, &r[i])
	}
	if len(r) > 0 {
		lines = append(lines, &r[len(r)-1])
	}
	return lines
}

// likelyAddress returns where the first record with the tag is, or else where a new record would go.
func (c *contents) likelyAddress(tag uint32) uint32 {
	for slot := c.home(tag); len(c.slots) > 0 && c.slots[slot] != 0; slot = c.after(slot) {
		if c.tag(slot) == tag {
			return c.address(slot)
		}
	}
	return c.end()
}
