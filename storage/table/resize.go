package table

import "math/bits"

// The table gains a page when it averages more than splitAbove entries a page, and loses one below
// mergeBelow.
//
// Averages are not enough. A caller that deletes what Scan finds leaves only keys with similar hashes,
// which crowd into a few pages. So a merge that makes a page of more than fullestPage entries is put off,
// and the table grows for as long as a page has more than bulgingBytes.
const (
	splitAbove = 64
	mergeBelow = 16

	// fullestPage is more than a page gets by chance. One that is next to be split averages twice splitAbove.
	fullestPage  = 3 * splitAbove
	bulgingBytes = 1 << 20

	// maxSteps are the splits or merges that may follow one change. A page's turn can be many steps away.
	maxSteps = 16
)

func (t *Table) bulges() bool { return t.bulging != nil && t.bulging.live > bulgingBytes }

// grow must follow a put into a page. It reports whether any records moved.
func (t *Table) grow(p *page) (moved bool) {
	if p.live > bulgingBytes {
		t.bulging = p
	}
	for steps := 0; steps < maxSteps && (t.count > t.pages*splitAbove || t.bulges()); steps++ {
		t.split()
		moved = true
	}
	return moved
}

// shrink must follow a deletion.
func (t *Table) shrink() {
	for steps := 0; steps < maxSteps && t.shouldMerge(); steps++ {
		t.merge()
	}
}

func (t *Table) shouldMerge() bool {
	if t.pages == 1 || t.count >= t.pages*mergeBelow || t.bulges() {
		return false
	}
	last, other := t.page(t.pages-1), t.page(buddy(t.pages-1))
	overdue := t.pages > t.count*maxSteps // the deletions that are left could not make up for any more delay
	return last.count+other.count <= fullestPage || overdue && last.live+other.live <= bulgingBytes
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

// buddy is the page from which the given one was split.
func buddy(number int) int { return number &^ (1 << (bits.Len(uint(number)) - 1)) }

// split adds a page. It and its buddy each get a slab that just holds their records.
func (t *Table) split() {
	halves := [2]*page{t.open(buddy(t.pages)), t.addPage()}
	old := halves[0].contents

	type move struct {
		slot int
		hash uint64
	}
	var counts, sizes [2]int
	moves := make([]move, 0, fullestPage)
	for slot, r := range old.records {
		hash := t.hash(old.key(r))
		moves = append(moves, move{slot, hash})
		counts[hash>>old.depth&1]++
		sizes[hash>>old.depth&1] += r.size()
	}
	for half, p := range halves {
		p.contents = newContents(old.depth+1, counts[half], sizes[half])
	}
	for _, m := range moves {
		t.move(m.hash, &old, old.record(m.slot), halves[m.hash>>old.depth&1])
	}
	for _, p := range halves {
		p.becalm()
	}
}

// merge gives the last page's records back to its buddy.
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
	old := p.contents
	p.contents = newContents(old.depth-1, old.count+last.count, old.live+last.live)
	for _, half := range [...]*contents{&old, &last.contents} {
		for _, r := range half.records {
			t.move(t.hash(half.key(r)), half, r, p)
		}
	}
	p.becalm()
}

// move puts a record into a page that is open.
func (t *Table) move(hash uint64, from *contents, r record, to *page) {
	to.adopt(hash, from, r)
	t.noteDeadline(to, r.deadline())
}
