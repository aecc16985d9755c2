package alarm

// Len is the number of alarms that are set.
func (q *Queue[T]) Len() int { return len(q.entries) }

// Owner returns the owner of the i-th alarm, in no particular order.
func (q *Queue[T]) Owner(i int) T { return q.entries[i].owner }
