package table

import (
	"bytes"
	"math/bits"
)

// Deadlines cost no memory beyond their own eight bytes: only pages are ordered, by a lower bound of
// their earliest deadline, and a page is searched when that time comes.

// NextDeadline returns a time before which no entry is overdue, or 0 if none has a deadline.
func (t *Table) NextDeadline() int64 {
	_, at := t.byDeadline.Next()
	return at
}

// Overdue returns the keys of one page whose deadlines are before now. The caller must delete them,
// and call again while NextDeadline is before now.
func (t *Table) Overdue(now int64) (keys [][]byte) {
	p, _ := t.byDeadline.Next()
	if p == nil {
		return nil
	}
	if p.calm != 0 && now > p.calm {
		p.soon = allStripes
	}
	var next int64
	whole := p.soon == allStripes
	if !whole {
		next = p.calm
	}
	p.recordsIn(p.soon, func(_ int, r record) bool {
		switch deadline := r.deadline(); {
		case deadline == 0:
		case deadline < now:
			keys = append(keys, bytes.Clone(p.key(r)))
		case next == 0 || deadline < next:
			next = deadline
		}
		return true
	})
	if whole || next == p.calm {
		p.soon, p.calm = 0, next
	}
	t.setDue(p, next)
	return keys
}

// Soonest returns the entry with the earliest deadline, if any has one.
func (t *Table) Soonest() Ref {
	for t.withDeadline > 0 {
		p, due := t.byDeadline.Next()
		ref, deadline := p.soonest()
		if deadline == due {
			return ref
		}
		t.setDue(p, deadline)
	}
	return Ref{}
}

func (p *page) soonest() (ref Ref, earliest int64) {
	for slot, r := range p.records {
		if deadline := r.deadline(); deadline != 0 && (earliest == 0 || deadline < earliest) {
			ref, earliest = p.refAt(slot), deadline
		}
	}
	return ref, earliest
}

// MeanDeadline is the average of the entries' deadlines, or 0 if none has one.
func (t *Table) MeanDeadline() int64 {
	if t.withDeadline == 0 {
		return 0
	}
	mean, _ := bits.Div64(t.deadlineSum.high, t.deadlineSum.low, uint64(t.withDeadline))
	return int64(mean)
}

// sum is a 128-bit number.
type sum struct{ high, low uint64 }

func (s *sum) add(n int64) {
	low, carry := bits.Add64(s.low, uint64(n), 0)
	s.high, s.low = s.high+carry, low
}

func (s *sum) subtract(n int64) {
	low, borrow := bits.Sub64(s.low, uint64(n), 0)
	s.high, s.low = s.high-borrow, low
}

// track accounts for an entry of p whose deadline went from old to now.
func (t *Table) track(p *page, old, now int64) {
	if old != 0 {
		t.withDeadline--
		t.deadlineSum.subtract(old)
	}
	if now != 0 {
		t.withDeadline++
		t.deadlineSum.add(now)
		t.noteDeadline(p, now)
	}
}

func (t *Table) noteDeadline(p *page, deadline int64) {
	if deadline != 0 && (p.due.At() == 0 || deadline < p.due.At()) {
		t.setDue(p, deadline)
	}
}

// becalm must follow the filling of a page with records that put has not seen. It is right at any time.
func (p *page) becalm() { p.soon, p.calm = 0, p.due.At() }

func (t *Table) setDue(p *page, due int64) { t.byDeadline.Set(&p.due, p, due) }
