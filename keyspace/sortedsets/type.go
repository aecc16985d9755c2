package sortedsets

import (
	"iter"
	"math"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// Type describes the values to the keyspace.
var Type = &keyspace.Type{
	Kind: keyspace.SortedSet, Name: "zset", Decode: decodeTree, Encoding: encoding, Memory: memory,
	Items: items, Len: func(entry keyspace.Entry) int { return setOf(entry).Len() }, Build: build, Copy: copyTree,
}

func encoding(entry keyspace.Entry, cfg *config.Config) string {
	set := setOf(entry)
	if int64(set.Len()) > cfg.SortedSetListpackEntries {
		return "skiplist"
	}
	for e := range set.Ascending(set.all()) {
		if int64(len(e.Member)) > cfg.SortedSetListpackValue {
			return "skiplist"
		}
	}
	return "listpack"
}

func memory(object keyspace.Object) int {
	const fixed, perElement = 200, 10 // in the chain, and again in the index
	t := object.(*tree)
	size := fixed + t.Bytes()*5/4 + t.Len()*perElement
	if t.index != nil {
		size *= 2
	}
	return size
}

func items(entry keyspace.Entry) iter.Seq[keyspace.Item] {
	return func(yield func(keyspace.Item) bool) {
		set := setOf(entry)
		for e := range set.Ascending(set.all()) {
			if !yield(keyspace.Item{Member: e.Member, Score: e.Score}) {
				return
			}
		}
	}
}

func build(chunks *storage.Chunks, items iter.Seq[keyspace.Item]) (keyspace.Entry, bool) {
	ed := editor{Set: Set{packed: make([]byte, 0, keyspace.MaxPacked/4)}, chunks: chunks}
	for item := range items {
		if math.IsNaN(item.Score) || !ed.load(Element{item.Member, storable(item.Score)}) {
			return keyspace.Entry{}, false
		}
	}
	if ed.tree == nil || !ed.tree.large() {
		return ed.entry(), true
	}
	ed.tree.index = newIndex(ed.tree)
	return ed.entry(), ed.tree.index.Len() == ed.tree.Len()
}

// load is insert that leaves the index for later. Until one is needed, it reports false for a member that is
// repeated. From then on only the index will tell.
func (ed *editor) load(e Element) bool {
	if ed.tree == nil || !ed.tree.large() {
		if _, repeated := ed.Score(e.Member); repeated {
			return false
		}
	}
	if _, at := ed.packed.place(e); !ed.pack(at, e) {
		ed.tree.place(e)
	}
	return true
}
