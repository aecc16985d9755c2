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
	Memory: func(o keyspace.Object) int { return emptySize + o.(*list).contentsSize() },
	Cold:   func(o keyspace.Object) int { return max(o.(*list).contentsSize()-residentSize, 0) },
	Len:    func(e keyspace.Entry) int { return e.Object.(*list).Len() },
	Items:  items, Build: build,
}

const (
	emptySize = 192
	// residentSize is as much as a list may keep in its key's page, where it cannot leave memory.
	residentSize = 1 << 10
)

func (l *list) contentsSize() int {
	const elementOverhead = 6
	return l.Bytes() + l.Len()*elementOverhead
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
	l := &list{chain.New(chunks, chain.Unordered)}
	for item := range items {
		l.Append(item.Member)
	}
	return keyspace.Entry{Kind: keyspace.List, Object: l}, true
}
