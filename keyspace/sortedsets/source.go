package sortedsets

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// source is an input of a union, an intersection or a difference: a sorted set, or a plain set whose
// members all score 1.
type source struct {
	sorted Set
	plain  *dictionary.Dict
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
		s.plain = new(dictionary.Of(entry))
		s.len = s.plain.Len()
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
	for item := range s.plain.All {
		if !yield(Element{item.Member, 1}) {
			return
		}
	}
}

func (s *source) score(member []byte) (float64, bool) {
	if s.plain == nil {
		return s.sorted.Score(member)
	}
	return 1, s.plain.Has(member)
}
