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
	ed := editor{chunks: chunks}
	for item := range items {
		if _, repeated := ed.Score(item.Member); repeated || math.IsNaN(item.Score) {
			return keyspace.Entry{}, false
		}
		ed.insert(Element{item.Member, item.Score})
	}
	return ed.entry(), true
}
