package table

import (
	"math/bits"

	"example.org/broker/storage"
)

// The table gains a page when it averages more than splitAbove entries a page, and loses one below
// mergeBelow.
//
// Averages are not enough. A caller that deletes what Scan finds leaves only keys with similar hashes,
// which crowd into a few pages. So no merge makes a page of more than fullestPage entries, and the table
// grows for as long as a page has more than bulgingBytes.
const (
	splitAbove = 64
	mergeBelow = 16

	// fullestPage is more than a page gets by chance. One that is next to be split averages twice splitAbove.
	fullestPage  = 3 * splitAbove
	bulgingBytes = 1 << 20

	// maxMerges follow one deletion, so that a table catches up once a full page is out of the way.
	maxMerges = 16
)

// NewSized is New for a table that is about to get this many entries, with keys and values of these
// average sizes. Filling it splits no page.
func NewSized(chunks *storage.Chunks, entries, keySize, valueSize int) *Table {
	t := New(chunks)
	// Only a power of two gives every page the same share of the hashes.
	for t.pages*splitAbove < entries || t.pages&(t.pages-1) != 0 {
		t.addPage()
	}
	share := entries / t.pages
	for number := range t.pages {
		t.page(number).contents = newContents(share, share*(headerSize+min(keySize, maxPackedKey)+valueSize))
	}
	return t
}

func (t *Table) bulges() bool { return t.bulging != nil && t.bulging.live > bulgingBytes }

// grow must follow a put into a page. It reports whether any records moved.
func (t *Table) grow(p *page) bool {
	if p.live > bulgingBytes {
		t.bulging = p
	}
	if t.count <= t.pages*splitAbove && !t.bulges() {
		return false
	}
	t.split()
	return true
}

// shrink must follow a deletion.
func (t *Table) shrink() {
	for range maxMerges {
		last := t.pages - 1
		if last == 0 || t.count >= t.pages*mergeBelow || t.bulges() || t.page(last).count+t.page(buddy(last)).count > fullestPage {
			return
		}
		t.merge()
	}
}

func (t *Table) addPage() *page {
	if t.pages%groupPages == 0 {
		t.groups = append(t.groups, &group{})
	}
	g, p := t.groups[len(t.groups)-1], &page{}
	t.chunks.WillChange(g)
	g.pages = append(g.pages, p)
	t.pages++
	return p
}

// splitBit is the bit of the hash by which a page was split from its buddy.
func splitBit(number int) int { return bits.Len(uint(number)) - 1 }

func buddy(number int) int { return number &^ (1 << splitBit(number)) }

// split adds a page. It and its buddy each get a slab that just holds their records.
func (t *Table) split() {
	bit := splitBit(t.pages)
	halves := [2]*page{t.open(buddy(t.pages)), t.addPage()}
	old := halves[0].contents

	type move struct{ slot, half int }
	var counts, sizes [2]int
	moves := make([]move, 0, fullestPage)
	for slot, r := range old.records {
		half := int(t.hash(old.key(r)) >> bit & 1)
		moves = append(moves, move{slot, half})
		counts[half]++
		sizes[half] += r.size()
	}
	for half, p := range halves {
		p.contents = newContents(counts[half], sizes[half])
	}
	for _, m := range moves {
		t.move(&old, m.slot, halves[m.half])
	}
}

func (t *Table) merge() {
	last := t.open(t.pages - 1)
	t.pages--
	p := t.open(buddy(t.pages))
	t.setDue(last, 0)
	g := t.groups[len(t.groups)-1]
	g.pages[len(g.pages)-1], g.pages = nil, g.pages[:len(g.pages)-1]
	if len(g.pages) == 0 {
		t.groups = t.groups[:len(t.groups)-1]
	}
	if !p.fits(last.live) {
		p.repack(last.live)
	}
	for slot := range last.records {
		t.move(&last.contents, slot, p)
	}
}

// move puts a record into a page that is open.
func (t *Table) move(from *contents, slot int, to *page) {
	to.adopt(from, slot)
	t.noteDeadline(to, from.record(slot).deadline())
}
