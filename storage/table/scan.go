package table

import (
	"cmp"
	"math/bits"
	"slices"
)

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
// call, or 0 at the end. A scan starts at 0. visit must not change the table.
func (t *Table) Scan(cursor uint64, count int, visit func(key []byte, entry Entry)) uint64 {
	type candidate struct {
		place uint64
		slot  int
	}
	candidates := make([]candidate, 0, 2*splitAbove)
	for cursor < 1<<cursorBits {
		number := t.pageOf(bits.Reverse64(cursor << (64 - cursorBits)))
		p, width := t.page(number), uint64(1)<<(cursorBits-t.depth(number))
		end := cursor&^(width-1) + width
		if likely := 2*max(count, 0) + 4; likely < p.count { // sorting the whole page for a few keys would take most of the time
			end = min(end, cursor+1+width/uint64(p.count)*uint64(likely))
		}
		candidates = candidates[:0]
		for slot, r := range p.records {
			if place := placeOf(t.hash(p.key(r))); place-cursor < end-cursor {
				candidates = append(candidates, candidate{place, slot})
			}
		}
		endsHere := len(candidates) > count
		if endsHere {
			slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.place, b.place) })
		}
		for i, next := range candidates {
			if endsHere && i >= count && next.place > cursor {
				return next.place
			}
			r := p.record(next.slot)
			visit(p.key(r), p.entry(r))
			cursor = next.place
		}
		count, cursor = count-len(candidates), end
	}
	return 0
}

// depth is the number of low hash bits that the keys of a page share.
func (t *Table) depth(number int) int {
	depth := bits.Len(uint(t.pages - 1))
	if half := 1 << depth >> 1; number < half && number+half >= t.pages {
		depth--
	}
	return depth
}
