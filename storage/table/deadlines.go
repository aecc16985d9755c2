package table

import "bytes"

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
	var next int64
	for key, entry := range p.all {
		switch {
		case entry.Deadline == 0:
		case entry.Deadline < now:
			keys = append(keys, bytes.Clone(key))
		case next == 0 || entry.Deadline < next:
			next = entry.Deadline
		}
	}
	t.setDue(p, next)
	return keys
}

// track accounts for an entry of p whose deadline went from old to now.
func (t *Table) track(p *page, old, now int64) {
	if old != 0 {
		t.withDeadline--
	}
	if now != 0 {
		t.withDeadline++
		t.noteDeadline(p, now)
	}
}

func (t *Table) noteDeadline(p *page, deadline int64) {
	if deadline != 0 && (p.due.At() == 0 || deadline < p.due.At()) {
		t.setDue(p, deadline)
	}
}

func (t *Table) setDue(p *page, due int64) { t.byDeadline.Set(&p.due, p, due) }
