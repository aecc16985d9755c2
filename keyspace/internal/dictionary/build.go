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
	f := filler{dict: *d}
	items(f.add)
	if f.builder != nil {
		f.large.table = f.builder.Table()
	}
	*d = f.dict
	return d.Len() == f.count
}

// filler is all that Fill must keep on the heap, in one piece.
type filler struct {
	dict  Dict
	count int

	// Once the dictionary is hashed, its table is made at the end.
	large   *hashed
	builder *table.Builder
}

func (f *filler) add(item keyspace.Item) (distinct bool) {
	if f.count++; f.large == nil {
		return f.put(&item)
	}
	entry := table.Entry{Deadline: item.Deadline, Value: item.Value}
	if len(item.Value) > table.MaxValue {
		entry = newEntry(nil, item.Value, item.Deadline)
		f.large.hold(entry)
	}
	f.builder.Add(item.Member, &entry)
	return true
}

func (f *filler) put(item *keyspace.Item) (distinct bool) {
	distinct = f.dict.Put(item.Member, item.Value, item.Deadline)
	if f.large, _ = f.dict.entry.Object.(*hashed); f.large != nil {
		f.builder = table.NewBuilder(f.dict.chunks)
		for name, entry := range f.large.table.All {
			f.builder.Add(name, &entry)
		}
	}
	return distinct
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
		for _, member := range d.Index().Expected(members, 1) {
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
