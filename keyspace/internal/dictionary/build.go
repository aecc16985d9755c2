package dictionary

import (
	"iter"
	"slices"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Fill puts items into a dictionary that is new. It reports false if a name is repeated, and the
// dictionary is then of no use.
func (d *Dict) Fill(items iter.Seq[keyspace.Item]) (distinct bool) {
	var (
		large   *hashed
		builder *table.Builder
		count   int
	)
	for item := range items {
		if count++; large != nil {
			entry := newEntry(d.room, item.Value, item.Deadline)
			large.hold(entry)
			builder.Add(item.Member, entry)
			continue
		}
		if !d.Put(item.Member, item.Value, item.Deadline) {
			return false
		}
		if large, _ = d.entry.Object.(*hashed); large != nil {
			builder = table.NewBuilder(d.chunks)
			for name, entry := range large.table.All {
				builder.Add(name, entry)
			}
		}
	}
	if large != nil {
		large.table = builder.Table()
	}
	return d.Len() == count
}

// Unite makes a set that is new the union of some others.
func (d *Dict) Unite(sets []Dict) {
	// Too many members to keep in order can be copied a page at a time.
	if largest := slices.MaxFunc(sets, func(a, b Dict) int { return a.Len() - b.Len() }); largest.Len() > MaxOrdered {
		d.become(largest.entry.Object.(*hashed).clone())
		sets = slices.DeleteFunc(slices.Clone(sets), func(s Dict) bool { return s.entry.Object == largest.entry.Object })
	}
	members := make([][]byte, 0, 32)
	flush := func() {
		d.Prefetch(members)
		for _, member := range members {
			d.Put(member, nil, 0)
		}
		members = members[:0]
	}
	for i := range sets {
		for item := range sets[i].All {
			if members = append(members, item.Member); len(members) == cap(members) {
				flush()
			}
		}
	}
	flush()
}

// copyLarge is a keyspace.Type's Copy. It leaves to Build what could have a smaller form.
func copyLarge(_ *storage.Chunks, o keyspace.Object) keyspace.Object {
	if h, ok := o.(*hashed); ok && h.table.Len() > MaxOrdered {
		return h.clone()
	}
	return nil
}
