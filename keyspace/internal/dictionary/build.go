package dictionary

import (
	"slices"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Filler puts many items into a dictionary that is new, faster than Put does.
type Filler struct {
	dict  Dict
	count int

	// Once the dictionary is hashed, its table is made at the end.
	large   *hashed
	builder *table.Builder
}

// NewFiller takes over an empty dictionary until Finish.
func NewFiller(empty Dict) *Filler { return &Filler{dict: empty} }

// Finish returns the dictionary. It reports false if a name was repeated, and the dictionary is then of no use.
func (f *Filler) Finish() (_ Dict, distinct bool) {
	if f.builder != nil {
		f.large.table = f.builder.Table()
	}
	return f.dict, f.dict.Len() == f.count
}

// Add takes an item. It may notice a repeated name before Finish does, and then reports false.
func (f *Filler) Add(item keyspace.Item) bool {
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

func (f *Filler) put(item *keyspace.Item) (distinct bool) {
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
