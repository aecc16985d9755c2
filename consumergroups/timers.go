package consumergroups

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

// groupsPerRing bounds the groups of one stream that get a slice of work at a time.
const groupsPerRing = 2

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
	for i, served := 0, 0; i < len(all) && served < groupsPerRing; i++ {
		gs.lastRung = (gs.lastRung + 1) % len(all) // in turns, so that one group's backlog holds up no other
		if g := all[gs.lastRung]; reached(g.alarm(under), c.Now()) {
			gs.willChange(g)
			g.ring(c, key, s, under)
			served++
		}
	}
	// Only a change can free a busy consumer. If every ring looked again, the groups would keep each other ringing.
	if edited := s.Ring(c, key); edited || c.Wrote() {
		for _, g := range all {
			g.consumers.reconsiderBusy()
		}
	}
}

func (g *group) ring(c *keyspace.Call, key []byte, s *streams.Stream, under *policy.Policy) {
	p := &g.pending
	if reached(p.timesOutAt(under), c.Now()) {
		g.recordTimeOuts(c, key, g.timeOut(c, key, under))
	}
	if reached(p.buriesAt(), c.Now()) {
		g.bury(c, key, s, perStep)
	}
	if reached(p.wakesAt(under), c.Now()) {
		p.woken = true
		c.DB.Wake(key)
	}
	if reached(g.consumers.sweepsAt(under), c.Now()) {
		g.dismissIdle(c, key, s, under)
	}
}

// Spare implements streams.Groups.
func (gs *groups) Spare(first, wanted streams.ID, unacked bool) (through streams.ID, sliced bool) {
	through = wanted
	keep := func(id streams.ID) (lowered bool) {
		if lowered = !through.Less(id); lowered {
			through = id.Prev()
		}
		return lowered
	}
	for _, g := range gs.byName {
		p := &g.pending
		if !unacked {
			if g.progress.Last.Less(through) {
				through = g.progress.Last
			}
			// Those before the first entry are pending in name only. So is one that was deleted further on:
			// it stops this trim, which brings it before the first.
			if position, _ := p.search(first); position < p.len() {
				keep(p.at(position).id)
			}
			continue
		}
		if p.len() > perStep && keep(p.at(perStep).id) {
			sliced = true
		}
		if p.condemned > 0 {
			if gs.willChange(g); keep(p.firstCondemned().id) {
				sliced = false
			}
		}
	}
	return through, sliced
}
