package table

import "slices"

// Clone returns a table with the same entries, in which each object is what cloneObject makes of it.
func (t *Table) Clone(cloneObject func(Object) Object) *Table {
	clone := &Table{chunks: t.chunks, seed: t.seed, stamped: t.stamped, sums: t.sums}
	for number := range t.pages {
		from, p := t.page(number), clone.addPage()
		p.contents = from.contents
		p.slots, p.slabs, p.outside = slices.Clone(p.slots), p.cloneSlabs(), slices.Clone(p.outside)
		for i, o := range p.outside {
			if _, isKey := o.object.(*longKey); o.object != nil && !isKey {
				p.outside[i].object = cloneObject(o.object)
			}
		}
		clone.setDue(p, from.due.At())
	}
	return clone
}
