package dictionary

import (
	"bytes"

	"example.org/broker/storage"
)

const lostField = "the field %q"

// Mend implements storage.Mender.
func (h *hashed) Mend(s *storage.Survey) (left bool) {
	lost := h.table.Losses(s)
	for _, entry := range lost.Entries {
		s.Tell(lostField, entry.Key)
	}
	if len(lost.Pages) > 0 {
		s.Tell("the items in %d of its %d pages, with their names", len(lost.Pages), lost.AllPages)
	}
	return h.table.Len() > 0
}

// Mend implements storage.Mender.
func (l *listed) Mend(s *storage.Survey) (left bool) {
	for i := len(l.slots) - 1; i >= 0; i-- {
		if b := l.blob(i); b != nil && b.claim(s) {
			name := bytes.Clone(l.name(i))
			s.Tell(lostField, name)
			l.delete(s.Chunks(), name)
		}
	}
	return len(l.slots) > 0
}

// claim reports whether any part is lost.
func (b *blob) claim(s *storage.Survey) (lost bool) {
	for i := range b.parts {
		lost = s.Claim(&b.parts[i]) || lost
	}
	return lost
}
