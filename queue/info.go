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
	counts := a.count()
	var oldestLease int64
	if a.leases != nil {
		oldestLease = max(c.Now()-a.leases.firstStart, 0)
	}
	number := func(name string, value int64) {
		c.Reply.String(name)
		c.Reply.Int64(value)
	}
	c.Reply.Map(15)
	c.Reply.String("type")
	c.Reply.String("list")
	number("ready", int64(ready))
	number("delayed", int64(counts.Delayed))
	number("leased", int64(counts.Leased))
	number("waiting", int64(c.DB.Waiting(key)))
	c.ReplyDead(key, keyspace.List, counts.Dead)
	number("oldest-lease-age", oldestLease)
	number("next-due", a.delayed.Next())
	number("unique-tokens", int64(counts.Tokens))
	number("pushes", int64(tally.Pushed))
	number("pops", int64(tally.Pushed)-int64(ready+counts.Jobs()))
	number("redeliveries", int64(tally.Redelivered))
	number("dead-letters", int64(tally.DeadLettered))
	c.Reply.String("dead-letter-key")
	c.Reply.Bulk(c.Policy(key).DeadLetterKey(key))
}
