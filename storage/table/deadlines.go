package table

import (
	"bytes"
	"container/heap"
)

// Deadlines cost no memory beyond their own eight bytes: only pages are ordered, by a lower bound of
// their earliest deadline, and a page is searched when that time comes.

// NextDeadline returns a time before which no entry is overdue, or 0 if none has a deadline.
func (t *Table) NextDeadline() int64 {
	if len(t.byDeadline) == 0 {
		return 0
	}
	return t.byDeadline[0].due
}

// Overdue returns the keys of one page whose deadlines are before now. The caller must delete them,
// and call again while NextDeadline is before now.
func (t *Table) Overdue(now int64) (keys [][]byte) {
	if len(t.byDeadline) == 0 {
		return nil
	}
	p, next := t.byDeadline[0], int64(0)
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
	if deadline != 0 && (p.due == 0 || deadline < p.due) {
		t.setDue(p, deadline)
	}
}

func (t *Table) setDue(p *page, due int64) {
	listed := p.due != 0
	p.due = due
	switch {
	case listed && due == 0:
		heap.Remove(&t.byDeadline, p.heapIndex)
	case listed:
		heap.Fix(&t.byDeadline, p.heapIndex)
	case due != 0:
		heap.Push(&t.byDeadline, p)
	}
}

type pageHeap []*page

func (h pageHeap) Len() int           { return len(h) }
func (h pageHeap) Less(i, j int) bool { return h[i].due < h[j].due }

func (h pageHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].heapIndex, h[j].heapIndex = i, j
}

func (h *pageHeap) Push(p any) {
	p.(*page).heapIndex = len(*h)
	*h = append(*h, p.(*page))
}

func (h *pageHeap) Pop() any {
	last := len(*h) - 1
	p := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return p
}
