package consumergroups

import (
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// queueInfo implements keyspace.Queueing. For a group that is caught up and has nothing pending it reads
// nothing, and otherwise at most the segments at which the group stands.
func queueInfo(c *keyspace.Call, key []byte, o keyspace.Object) {
	s := o.(*streams.Stream)
	r, all := report{c.Reply}, groupsOf(s).all()
	stuck := 0
	for _, g := range all {
		stuck += g.pending.condemned
	}
	r.Map(9)
	r.field("type").String("stream")
	r.field("length").Int(s.Len())
	r.field("delayed").Int(s.Delayed())
	r.field("waiting").Int(c.DB.Waiting(key))
	c.ReplyDead(key, keyspace.Stream, stuck)
	r.field("next-due").Int64(s.NextDue())
	r.field("dead-letter-key").Bulk(c.Policy(key).DeadLetterKey(key))
	r.field("groups").Array(len(all))
	for _, g := range all {
		r.Map(8)
		r.field("name").String(g.name)
		r.field("lag").Int(g.lag(s))
		r.field("pending").Int(g.pending.len())
		r.field("retrying").Int(g.pending.waiting())
		r.field("oldest-pending-age").Int64(g.oldestPending(c.Now()))
		r.field("consumers").Int(g.consumers.len())
		r.field("redeliveries").Int64(g.redeliveries)
		r.field("dead-letters").Int64(g.deadLetters)
	}
}

// lag is the number of entries that the group has yet to be given.
func (g *group) lag(s *streams.Stream) int {
	lag := s.Len() - s.After(g.progress.Last)
	if g.skips != nil {
		lag -= g.skips.Len() - g.pastSkips(s)
	}
	return max(lag, 0)
}

// oldestPending is the age of the first pending entry by its ID, which no redelivery resets, or 0.
func (g *group) oldestPending(now int64) int64 {
	if g.pending.len() == 0 {
		return 0
	}
	return now - int64(min(g.pending.at(0).id.Ms, uint64(now)))
}
