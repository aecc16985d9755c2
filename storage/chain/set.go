package chain

import "example.org/broker/storage"

// Set is a Scattered chain of distinct elements in ascending order, such as the keys of an index.
type Set struct{ Chain }

// NewSet returns an empty set.
func NewSet(chunks *storage.Chunks) Set { return Set{New(chunks, WholeElement).Scattered()} }

// DecodeSet reads what a set's Encode wrote.
func DecodeSet(d *storage.Decoder) Set { return Set{Decode(d, WholeElement).Scattered()} }

// Rank is the number of elements that are less than the given one.
func (s *Set) Rank(element []byte) int {
	position, _ := s.Search(element)
	return position
}

// Add puts in a copy of an element that the set does not have.
func (s *Set) Add(element []byte) {
	if s.Len() == 0 || less(s.At(s.Len()-1), element) {
		s.Append(element)
	} else {
		s.Insert(s.Rank(element), element)
	}
}

// Remove takes out an element that the set has.
func (s *Set) Remove(element []byte) {
	position, found := s.Search(element)
	if found == nil {
		panic("chain: the set lacks an element that is to be removed")
	}
	s.Delete(position, 1)
}

// Clone returns a set with the same elements, which shares nothing with this one.
func (s *Set) Clone() Set { return Set{s.Chain.Clone()} }
