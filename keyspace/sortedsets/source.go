package sortedsets

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
	"example.org/broker/storage/table"
)

// source is an input of a union, an intersection or a difference: a sorted set, or a plain set whose
// members all score 1.
type source struct {
	sorted Set
	plain  *dictionary.Dict
	len    int
	weight float64
}

func (s *source) read(c *keyspace.Call, key []byte) (err error) {
	s.weight = 1
	ref := c.DB.ReadRef(key)
	if ref.Kind() == keyspace.Set {
		entry, _ := ref.Entry()
		s.plain = new(dictionary.Of(entry))
		s.len = s.plain.Len()
		return nil
	}
	s.sorted, err = setAt(ref)
	s.len = s.sorted.Len()
	return err
}

// index returns the table in which score looks members up, or nil.
func (s *source) index() *table.Table {
	if s.plain != nil {
		return s.plain.Index()
	}
	return s.sorted.tree.Index()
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
