package consumergroups

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

// sweep is a walk over a roster, a page at a time, in search of idle consumers. It is not stored.
type sweep struct {
	page int // the next; 0 between walks
	// oldest is no later than when any consumer was last seen, leaving out the busy ones: those that the
	// last walk found idle, but with entries pending.
	oldest   int64
	busy     bool
	restTill int64
}

// consumersPerRest is how many consumers earn a roster a millisecond between two walks.
const consumersPerRest = 50

// sweepsAt is when a consumer may have been idle for too long, or 0.
func (r *roster) sweepsAt(under *policy.Policy) int64 {
	switch {
	case under.ConsumerIdle == 0 || r.len() == 0 || r.sweep.page == 0 && r.sweep.oldest == keyspace.MaxTime:
		return 0
	case r.sweep.page > 0:
		return 1
	}
	return max(r.sweep.oldest+under.ConsumerIdle+1, r.sweep.restTill)
}

// reconsiderBusy asks for another walk, after any that is under way, if a consumer was spared as busy.
func (r *roster) reconsiderBusy() {
	if w := &r.sweep; w.busy {
		w.oldest, w.busy = 0, false
	}
}

// dismissIdle removes the consumers of the next page that are idle and have nothing pending.
func (g *group) dismissIdle(c *keyspace.Call, key []byte, s *streams.Stream, under *policy.Policy) {
	r, w := &g.consumers, &g.consumers.sweep
	if w.page == 0 {
		w.oldest = keyspace.MaxTime
	}
	for _, co := range r.pages[w.page].seats {
		switch {
		case co == nil:
		case c.Now()-co.seen <= under.ConsumerIdle:
			w.oldest = min(w.oldest, co.seen)
		case co.pending > 0:
			w.busy = true
			s.Stall()
		default:
			g.dismiss(c, key, co)
			c.Record([]byte("XGROUP"), []byte("DELCONSUMER"), key, []byte(g.name), []byte(co.name))
		}
	}
	if w.page = (w.page + 1) % len(r.pages); w.page == 0 {
		w.restTill = c.Now() + int64(r.len()/consumersPerRest)
	}
}

// showsUpAt is when a blocked consumer must be seen again so as not to count as idle, or 0.
func (co *consumer) showsUpAt(under *policy.Policy) int64 {
	const leastPause = 10
	if under.ConsumerIdle == 0 {
		return 0
	}
	return co.seen + max(under.ConsumerIdle/2, leastPause)
}
