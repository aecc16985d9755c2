package queue

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// qinfo takes a missing key for an empty list, since such a one may have waiters and dead letters. It
// does not count as a use of the key, or monitoring would keep every queue from looking idle.
func qinfo(c *keyspace.Call) error {
	key := c.Args[1]
	entry, found := c.DB.Peek(key)
	switch describe := c.TypeOf(entry.Kind).Info; {
	case !found:
		replyInfo(c, key, 0, &aside{}, c.DB.KeptTally(key, false))
	case describe == nil:
		return command.ErrWrongType
	default:
		describe(c, key, entry.Object)
	}
	return nil
}

func info(c *keyspace.Call, key []byte, o keyspace.Object) {
	l := o.(*list)
	a := l.aside
	if a == nil {
		a = &aside{}
	}
	replyInfo(c, key, l.Len(), a, l.tally)
}

func replyInfo(c *keyspace.Call, key []byte, ready int, a *aside, tally keyspace.Tally) {
	counts, deadKey := a.count(), c.Policy(key).DeadLetterKey(key)
	dead := counts.Dead
	if entry, found := c.DB.Peek(deadKey); found && entry.Kind == keyspace.List {
		dead += entry.Object.(*list).Len()
	}
	var oldestLease int64
	if a.leases != nil {
		oldestLease = max(c.Now()-a.leases.firstStart, 0)
	}
	numbers := [...]struct {
		name  string
		value int64
	}{
		{"ready", int64(ready)},
		{"delayed", int64(counts.Delayed)},
		{"leased", int64(counts.Leased)},
		{"waiting", int64(c.DB.Waiting(key))},
		{"dead", int64(dead)},
		{"dead-stuck", int64(counts.Dead)},
		{"oldest-lease-age", oldestLease},
		{"next-due", a.delayed.Next()},
		{"unique-tokens", int64(counts.Tokens)},
		{"pushes", int64(tally.Pushed)},
		{"pops", int64(tally.Pushed) - int64(ready+counts.Jobs())},
		{"redeliveries", int64(tally.Redelivered)},
		{"dead-letters", int64(tally.DeadLettered)},
	}
	c.Reply.Map(len(numbers) + 2)
	c.Reply.String("type")
	c.Reply.String("list")
	for _, field := range numbers {
		c.Reply.String(field.name)
		c.Reply.Int64(field.value)
	}
	c.Reply.String("dead-letter-key")
	c.Reply.Bulk(deadKey)
}
