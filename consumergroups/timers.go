package consumergroups

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

// ringBudget is the work after which a ring serves no further group. A unit is a group, a delivery, a consumer or
// a kilobyte of letters. Each ring looks at all the groups, so the budget grows with their number: or the time for
// serving them all would grow with its square.
func ringBudget(groups int) int { return 2*perStep + groups/16 }

func alarm(db *keyspace.DB, key []byte, o keyspace.Object) int64 {
	s, under := o.(*streams.Stream), db.Policy(key)
	at := s.Alarm(db, key)
	for _, g := range groupsOf(s).all() {
		at = keyspace.Earlier(at, g.alarm(under))
	}
	return at
}

func (g *group) alarm(under *policy.Policy) int64 {
	p := &g.pending
	at := keyspace.Earlier(p.timesOutAt(under), p.buriesAt())
	return keyspace.Earlier(at, keyspace.Earlier(p.wakesAt(under), g.consumers.sweepsAt(under)))
}

// wakesAt is when blocked readers are to be told that an entry may be ready, or 0.
func (p *pendingList) wakesAt(under *policy.Policy) int64 {
	if p.woken || p.waiting() == 0 || !under.Retries() {
		return 0
	}
	return max(p.readyAt, 1)
}

func ring(c *keyspace.Call, key []byte) {
	s, _ := keyspace.Edit[*streams.Stream](c, key)
	s.AddDue(c, key) // first, since damage that is met before any change only puts the work off
	gs, under := groupsOf(s), c.Policy(key)
	all := gs.all()
	for i, left := 0, ringBudget(len(all)); i < len(all) && left > 0; i++ {
		gs.lastRung = (gs.lastRung + 1) % len(all) // in turns, so that one group's backlog holds up no other
		if g := all[gs.lastRung]; reached(g.alarm(under), c.Now()) {
			gs.willChange(g)
			left -= 1 + g.ring(c, key, s, under)
		}
	}
	// Only a change can free a busy consumer. If every ring looked again, the groups would keep each other ringing.
	if edited := s.Ring(c, key); edited || c.Wrote() {
		for _, g := range all {
			g.consumers.reconsiderBusy()
		}
	}
}

// ring does a slice of each kind of work that is due, and returns how much that was.
func (g *group) ring(c *keyspace.Call, key []byte, s *streams.Stream, under *policy.Policy) (work int) {
	p := &g.pending
	if reached(p.timesOutAt(under), c.Now()) {
		ids := g.timeOut(c, key, under)
		g.recordTimeOuts(c, key, ids)
		work += len(ids)
	}
	if reached(p.buriesAt(), c.Now()) {
		work += g.bury(c, key, s, perStep)
	}
	if reached(p.wakesAt(under), c.Now()) {
		p.woken = true
		c.DB.Wake(key)
	}
	if reached(g.consumers.sweepsAt(under), c.Now()) {
		work += min(g.consumers.len(), pageSeats)
		g.dismissIdle(c, key, s, under)
	}
	return work
}
