package table

import (
	"math/rand/v2"
	"runtime"
)

// Random returns one of the entries of a table that is not empty, each about equally likely.
func (t *Table) Random() ([]byte, Entry) {
	ref := t.randomPage().randomRef()
	entry, _ := ref.Entry()
	return ref.Key(), entry
}

// Choose fills refs with entries as Random would return them. It takes one step for all before the next,
// as Prefetch does.
func (t *Table) Choose(refs []Ref) {
	for i := range refs {
		refs[i].page = t.randomPage()
	}
	var sum uint32
	for _, ref := range refs {
		for slot := 0; slot < len(ref.page.slots); slot += cacheLine / 4 {
			sum += ref.page.slots[slot]
		}
	}
	for i, ref := range refs {
		refs[i] = ref.page.randomRef()
	}
	for _, ref := range refs {
		sum += uint32(ref.record()[0])
	}
	runtime.KeepAlive(sum)
}

func (p *page) randomRef() Ref {
	for {
		if slot := rand.IntN(len(p.slots)); p.slots[slot] != 0 {
			return p.refAt(slot)
		}
	}
}

// randomPage chooses pages by their numbers of entries. A random hash finds one by its share of the hashes,
// and it is then taken by how full it is for that share. Chance fills none to more than most.
func (t *Table) randomPage() *page {
	for {
		p := t.page(t.pageOf(rand.Uint64()))
		if most := t.count>>p.depth*3/2 + 8; t.pages == 1 || rand.IntN(most) < p.count {
			return p
		}
	}
}

// Sample visits count entries at random, or as many as there are. They are mostly neighbours in a page,
// which is cheap and says nothing about them, and one may come twice. visit must not change the table.
func (t *Table) Sample(count int, visit func(Ref)) {
	for count = min(count, t.count); count > 0; {
		count -= t.randomPage().sample(count, 0, visit)
	}
}

// SampleWithDeadline is Sample among the entries that have a deadline, however rare they are.
func (t *Table) SampleWithDeadline(count int, visit func(Ref)) {
	for count = min(count, t.withDeadline); count > 0; {
		p := t.byDeadline.Owner(rand.IntN(t.byDeadline.Len()))
		if p.count > 0 && rand.IntN(min(t.count, fullestPage)) >= p.count {
			continue
		}
		visited := p.sample(count, hasDeadline, visit)
		if count -= visited; visited == 0 {
			t.setDue(p, 0)
		}
	}
}

// sample visits up to count of the records that have the given flags, and returns how many.
func (p *page) sample(count int, flags byte, visit func(Ref)) (visited int) {
	if p.count == 0 {
		return 0
	}
	slot := rand.IntN(len(p.slots))
	for left := len(p.slots); left > 0 && visited < count; left, slot = left-1, p.after(slot) {
		if p.slots[slot] != 0 && p.record(slot)[0]&flags == flags {
			visit(p.refAt(slot))
			visited++
		}
	}
	return visited
}
