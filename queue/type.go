package queue

import (
	"iter"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// Type describes the values to the keyspace.
var Type = &keyspace.Type{
	Kind: keyspace.List, Name: "list", Decode: Decode, Encoding: encoding,
	Memory: func(o keyspace.Object) int { all, _ := o.(*list).memory(); return all },
	Cold:   func(o keyspace.Object) int { _, cold := o.(*list).memory(); return cold },
	Len:    func(e keyspace.Entry) int { return e.Object.(*list).Len() },
	Items:  items, Build: build, Copy: clone,
	Alarm: func(o keyspace.Object) int64 { return o.(*list).aside.alarm() }, Ring: ring,
	Queueing: keyspace.Queueing{
		Info: info, Cancel: cancel, Redrive: redrive, Jobs: jobsAside,
		Admit:   func(c *keyspace.Call, key []byte, o keyspace.Object) error { return o.(*list).admit(c, key, 0) },
		Drained: func(o keyspace.Object) bool { return o.(*list).Len() == 0 },
		Aside:   func(o keyspace.Object) keyspace.Aside { return o.(*list).aside.count() },
	},
}

const emptySize = 216

// memory estimates the bytes that the list takes, and the part of them that can stay on disk.
func (l *list) memory() (all, cold int) {
	all, cold = l.aside.memory()
	ready := contentsSize(&l.Chain)
	return emptySize + all + ready, max(cold+ready-chain.InlineBytes, 0)
}

func contentsSize(c *chain.Chain) int {
	const elementOverhead = 6
	return c.Bytes() + c.Len()*elementOverhead
}

// encoding goes by the size that Redis's listpack would have if no element were a number.
func encoding(e keyspace.Entry, cfg *config.Config) string {
	l, limit := e.Object.(*list), cfg.ListListpackSize
	size := 7 + l.Bytes() + 2*l.Len()
	if limit >= 0 && int64(l.Len()) <= max(limit, 1) && size <= 8<<10 || limit < 0 && size <= 2<<10<<min(-limit, 5) {
		return "listpack"
	}
	return "quicklist"
}

func items(e keyspace.Entry) iter.Seq[keyspace.Item] {
	return func(yield func(keyspace.Item) bool) {
		for at := e.Object.(*list).Seek(0); at.Valid(); at.Next() {
			if !yield(keyspace.Item{Member: at.Element()}) {
				return
			}
		}
	}
}

func build(chunks *storage.Chunks, items iter.Seq[keyspace.Item]) (keyspace.Entry, bool) {
	l := &list{Chain: chain.New(chunks, chain.Unordered)}
	for item := range items {
		l.Append(item.Member)
	}
	l.tally.Pushed = uint64(l.Len())
	return keyspace.Entry{Kind: keyspace.List, Object: l}, true
}

func clone(chunks *storage.Chunks, o keyspace.Object) keyspace.Object {
	l := o.(*list)
	return &list{Chain: l.Clone(), aside: l.aside.clone(chunks), tally: keyspace.Tally{Pushed: uint64(l.jobs())}}
}

// withAside begins the stored form of a list that is not plain. A chain's begins with its height, which
// is never so great.
const withAside = 0x7f

// Encode writes the list into its key's page:
//
//	plain:     chain
//	any other: withAside, aside, chain
func (l *list) Encode(e *storage.Encoder) {
	if l.aside != nil {
		e.Count(withAside)
		l.aside.encode(e)
	}
	l.Chain.Encode(e)
}

// Decode reads a stored list.
func Decode(d *storage.Decoder) keyspace.Object {
	l := &list{}
	if d.More() && d.Rest()[0] == withAside {
		d.Count()
		l.aside = decodeAside(d)
	}
	l.Chain = chain.Decode(d, chain.Unordered)
	l.tally.Pushed = uint64(l.jobs())
	return l
}

// Drop implements storage.Droppable.
func (l *list) Drop(chunks *storage.Chunks) {
	l.Chain.Drop(chunks)
	if l.aside != nil {
		l.aside.drop(chunks)
	}
}
