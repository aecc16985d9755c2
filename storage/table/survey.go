package table

import (
	"bytes"
	"slices"

	"example.org/broker/storage"
)

// Losses is what a survey found lost of a table.
type Losses struct {
	Entries []EntryLoss
	// Pages are those that are lost with all their entries, of which not even the keys are known. The table
	// had AllPages.
	Pages    []int
	AllPages int

	shape Table // as it was
}

// EntryLoss is an entry whose object has lost something.
type EntryLoss struct {
	Key  []byte
	Kind uint8
	// Parts describe what. There are none if the entry is Gone.
	Parts []string
	Gone  bool
}

// InLostPage reports whether a key, if the table had it, went with a page.
func (l *Losses) InLostPage(key []byte) bool {
	if len(l.Pages) == 0 {
		return false
	}
	_, found := slices.BinarySearch(l.Pages, l.shape.pageOf(l.shape.hash(key)))
	return found
}

// Losses claims the holes of a table that has not changed since it was decoded.
func (t *Table) Losses(s *storage.Survey) *Losses {
	l := &Losses{AllPages: t.pages, shape: Table{seed: t.seed, pages: t.pages}}
	if details, found := s.ClaimHole(t); found {
		l.Entries = details.([]EntryLoss)
	}
	for _, g := range t.groups {
		s.Claim(g) // its pages are lost too
	}
	for number := range t.pages {
		if s.Claim(t.page(number)) {
			l.Pages = append(l.Pages, number)
		}
	}
	return l
}

// surveyEntry is decodeEntry. It reports false if a survey has given the entry up.
func (t *Table) surveyEntry(d *storage.Decoder, decodeObject ObjectDecoder) (key []byte, entry Entry, left bool) {
	s := t.chunks.Survey()
	if s == nil {
		key, entry = decodeEntry(d, decodeObject)
		return key, entry, true
	}
	parts, left := s.Value(func() any {
		key, entry = decodeEntry(d, decodeObject)
		return entry.Object
	})
	if len(parts) > 0 || !left {
		details, _ := s.ClaimHole(t)
		before, _ := details.([]EntryLoss)
		s.Hole(t, append(before, EntryLoss{bytes.Clone(key), entry.Kind, parts, !left}))
	}
	return key, entry, left
}
