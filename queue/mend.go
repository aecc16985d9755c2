package queue

import (
	"slices"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// Mend implements storage.Mender.
func (l *list) Mend(s *storage.Survey) (left bool) {
	gaps, length := l.Gaps(s), l.Len()
	for _, gap := range gaps {
		s.Tell("the elements at positions %d to %d", gap.Position, gap.Position+gap.Count-1)
		length += gap.Count
	}
	a := l.aside
	if a == nil {
		return l.Len() > 0
	}
	a.mendNotes(s, gaps, length)
	a.leases.mend(s)
	a.delayed.Mend(s, "delayed jobs")
	a.dead.Mend(s, "dead letters that waited for their key")
	if a.tokens != nil {
		if lost := a.tokens.table.Losses(s); len(lost.Pages) > 0 {
			s.Tell("%d of the %d pages of UNIQUE tokens", len(lost.Pages), lost.AllPages)
		}
		if a.tokens.len() == 0 {
			a.tokens = nil
		}
	}
	if a.tidy(s.Chunks()) {
		l.aside = nil
	}
	return l.aside != nil || l.Len() > 0
}

// mendNotes keeps each note with its element. length is that of the list with the gaps.
func (a *aside) mendNotes(s *storage.Survey, gaps []chain.Gap, length int) {
	n := a.notes
	if n == nil {
		return
	}
	if n.left.Lost(s)+n.right.Lost(s) > 0 {
		s.Tell("the delivery counts and origins of the ready jobs")
		a.notes = nil
		return
	}
	for _, gap := range slices.Backward(gaps) {
		n.delete(gap.Position, gap.Count, length)
		length -= gap.Count
	}
}

// mend may be called on nil.
func (ls *leases) mend(s *storage.Survey) {
	if ls == nil {
		return
	}
	lost := ls.regular.Lost(s)
	if ir := ls.irregular; ir != nil {
		irregular := ir.byNumber.Lost(s)
		if lost += irregular; irregular+ir.byEnd.Lost(s) > 0 {
			ir.byEnd = chain.NewSet(s.Chunks())
			for at := ir.byNumber.Seek(0); at.Valid(); at.Next() {
				ir.byEnd.Add(lease(at.Element()).endKey())
			}
		}
	}
	if lost > 0 {
		s.Tell("%d leased jobs", lost)
		ls.noteFirsts()
	}
}
