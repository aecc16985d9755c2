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
		for key, entry := range t.page(number).all {
			if !yield(key, entry) {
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
		r     record
	}
	candidates := make([]candidate, 0, 2*splitAbove)
	for cursor < 1<<cursorBits {
		number := t.pageOf(bits.Reverse64(cursor << (64 - cursorBits)))
		p := t.page(number)
		candidates = candidates[:0]
		for r := range p.records {
			if place := placeOf(t.hash(p.key(r))); place >= cursor {
				candidates = append(candidates, candidate{place, r})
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
			visit(p.key(next.r), p.entry(next.r))
			cursor = next.place
		}
		count -= len(candidates)
		width := uint64(1) << (cursorBits - t.depth(number))
		cursor = cursor&^(width-1) + width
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
