// Package alarm orders things by when they are due.
package alarm

import "container/heap"

// Alarm is one thing's place in a Queue. The zero value is not set.
type Alarm struct {
	at    int64
	index int
}

// At is when the alarm is due, or 0 if it is not set.
func (a *Alarm) At() int64 { return a.at }

// Queue is a heap of the alarms that are set, each with its owner.
type Queue[T any] struct{ entries entries[T] }

// Set moves an alarm to another time, in whatever unit the queue's user likes. 0 takes it out.
func (q *Queue[T]) Set(a *Alarm, owner T, at int64) {
	wasSet := a.at != 0
	a.at = at
	switch {
	case wasSet && at == 0:
		heap.Remove(&q.entries, a.index)
	case wasSet:
		q.entries[a.index].at = at
		heap.Fix(&q.entries, a.index)
	case at != 0:
		// heap.Push would allocate for its argument.
		a.index, q.entries = len(q.entries), append(q.entries, entry[T]{at, a, owner})
		heap.Fix(&q.entries, a.index)
	}
}

// Next returns the earliest alarm's owner and time, which is 0 if none is set.
func (q *Queue[T]) Next() (owner T, at int64) {
	if len(q.entries) == 0 {
		return owner, 0
	}
	return q.entries[0].owner, q.entries[0].at
}

// Len is the number of alarms that are set.
func (q *Queue[T]) Len() int { return len(q.entries) }

// Owner returns the owner of the i-th alarm, in no particular order.
func (q *Queue[T]) Owner(i int) T { return q.entries[i].owner }

type entry[T any] struct {
	at    int64 // the alarm's, so that a comparison follows no pointer
	alarm *Alarm
	owner T
}

type entries[T any] []entry[T]

func (h entries[T]) Len() int           { return len(h) }
func (h entries[T]) Less(i, j int) bool { return h[i].at < h[j].at }

func (h entries[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].alarm.index, h[j].alarm.index = i, j
}

func (h *entries[T]) Push(e any) { *h = append(*h, e.(entry[T])) }

func (h *entries[T]) Pop() any {
	last := len(*h) - 1
	(*h)[last], *h = entry[T]{}, (*h)[:last]
	return nil
}
