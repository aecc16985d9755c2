package sortedsets

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/sets"
)

// source is an input of a union, an intersection or a difference: a sorted set, or a plain set whose
// members all score 1.
type source struct {
	sorted Set
	plain  *keyspace.Entry
	len    int
	weight float64
}

func readSource(c *keyspace.Call, key []byte) (source, error) {
	s := source{weight: 1}
	switch entry, found := c.DB.Read(key); {
	case !found:
	case entry.Kind == keyspace.SortedSet:
		s.sorted = setOf(entry)
		s.len = s.sorted.Len()
	case entry.Kind == keyspace.Set:
		s.plain, s.len = new(entry), sets.Type.Len(entry)
	default:
		return s, command.ErrWrongType
	}
	return s, nil
}

// elements yields all of them, valid until the key changes.
func (s *source) elements(yield func(Element) bool) {
	if s.plain == nil {
		s.sorted.Ascending(Span{0, s.len})(yield)
		return
	}
	var block []byte // an item lasts only until the next, so members are copied side by side
	for item := range sets.Type.Items(*s.plain) {
		size := len(item.Member)
		if cap(block)-len(block) < size {
			block = make([]byte, 0, max(size, min(16*s.len, 64<<10)))
		}
		if block = append(block, item.Member...); !yield(Element{block[len(block)-size:], 1}) {
			return
		}
	}
}

func (s *source) score(member []byte) (float64, bool) {
	if s.plain == nil {
		return s.sorted.Score(member)
	}
	return 1, sets.Contains(*s.plain, member)
}
