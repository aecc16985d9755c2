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
	var block []byte // an item lasts only until the next, so members are copied side by side
	elements := make([]Element, 0, 16)
	for item := range items {
		if math.IsNaN(item.Score) {
			return keyspace.Entry{}, false
		}
		size := len(item.Member)
		if cap(block)-len(block) < size {
			block = make([]byte, 0, max(size, min(2*cap(block), 64<<10), 256))
		}
		block = append(block, item.Member...)
		elements = append(elements, Element{block[len(block)-size:], item.Score})
	}
	ed := editor{Set: Set{packed: make([]byte, 0, 256)}, chunks: chunks}
	ed.fill(elements)
	return ed.entry(), ed.distinct(elements)
}

// distinct reports whether no member is repeated in a set, given its elements in order.
func (s Set) distinct(elements []Element) bool {
	if index := s.tree.Index(); index != nil {
		return index.Len() == len(elements)
	}
	for i, e := range elements {
		if score, _ := s.Score(e.Member); score != e.Score || i > 0 && compare(elements[i-1], e) == 0 {
			return false
		}
	}
	return true
}
