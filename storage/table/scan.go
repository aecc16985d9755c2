package table

import "math/bits"

// A cursor is a place in the order of the keys' hashes with their bits reversed. In that order every
// page is one interval, however the table grows or shrinks, so a scan sees each key that stays exactly
// once. Cursors have few enough bits to survive in a JavaScript number.
const cursorBits = 48

func placeOf(hash uint64) uint64 { return bits.Reverse64(hash) >> (64 - cursorBits) }

// All yields every key with its entry. The table must not change meanwhile.
func (t *Table) All(yield func([]byte, Entry) bool) {
	for number := range t.pages {
		p := t.page(number)
		for _, r := range p.records {
			if !yield(p.key(r), p.entry(r)) {
				return
			}
		}
	}
}

// Scan visits count keys from the cursor on, or all that are left, and returns the cursor for the next
// call, or 0 at the end. It finishes the stripe that it is in, which adds a few keys and spares it hashing
// any. A scan starts at 0. visit must not change the table.
func (t *Table) Scan(cursor uint64, count int, visit func(Ref)) uint64 {
	for cursor < 1<<cursorBits {
		if count <= 0 {
			return cursor
		}
		p := t.page(t.pageOf(bits.Reverse64(cursor << (64 - cursorBits))))
		width := cursorBits - stripeBits - p.depth // of a stripe, in bits
		stripe := cursor >> width
		first := stripe % stripes
		end := p.stripesFor(first, count)
		whole := cursor == stripe<<width // unless the page was merged since the last call
		p.recordsIn(uint32(uint64(1)<<end-uint64(1)<<first), func(slot int, r record) bool {
			if whole || placeOf(t.hash(p.key(r))) >= cursor {
				visit(p.refAt(slot))
				count--
			}
			return true
		})
		cursor = (stripe + end - first) << width
	}
	return 0
}

// stripesFor returns where the stripes end that have count entries, from the first on, and the empty ones
// after them.
func (c *contents) stripesFor(first uint64, count int) (end uint64) {
	if count >= c.count {
		return stripes
	}
	var counts [stripes]int
	for _, slot := range c.slots {
		counts[slot>>addressBits%stripes]++
	}
	counts[0] -= len(c.slots) - c.count // the free slots
	for end = first; end < stripes && (count > 0 || counts[end] == 0); end++ {
		count -= counts[end]
	}
	return end
}
