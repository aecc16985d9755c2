package consumergroups

import (
	"slices"

	"example.org/broker/storage"
	"example.org/broker/streams"
)

// Mend implements storage.Mender.
func (gs *groups) Mend(s *storage.Survey) (left bool) {
	if s.Claim(gs) {
		s.Tell("all consumer groups")
	}
	gs.byName = slices.DeleteFunc(gs.byName, func(g *group) bool {
		lost := s.Claim(g)
		if lost {
			s.Tell("a consumer group, with its name and its pending entries")
		} else {
			g.mend(s)
		}
		return lost
	})
	return len(gs.byName) > 0
}

func (g *group) mend(s *storage.Survey) {
	p := &g.pending
	gaps := p.byID.Gaps(s)
	for _, gap := range gaps {
		s.Tell("of the group %q, %d pending entries%s", g.name, gap.Count, streams.DescribeGap(gap))
	}
	if g.skips != nil {
		if lost := g.skips.Lost(s); lost > 0 {
			s.Tell("of the group %q, the marks on %d entries that it was to skip", g.name, lost)
		}
		if g.skips.Len() == 0 {
			g.skips = nil
		}
	}
	pages := g.consumers.mend(s)
	if pages > 0 {
		s.Tell("of the group %q, up to %d consumers, whose pending entries now have no owner", g.name, pages*pageSeats)
	}
	if len(gaps)+pages+p.byOwner.Lost(s)+p.byTime.Lost(s) > 0 {
		g.rebuildPending()
	}
}

// mend leaves the seats of the lost pages vacant, and returns how many pages those are.
func (r *roster) mend(s *storage.Survey) (lost int) {
	for i, p := range r.pages {
		if !s.Claim(p) {
			continue
		}
		lost, p.seats = lost+1, make([]*consumer, pageSeats)
		for k := range p.seats {
			r.vacant = append(r.vacant, seat(i*pageSeats+k+1))
		}
	}
	return lost
}

// rebuildPending makes the indexes and the counts anew from the deliveries.
func (g *group) rebuildPending() {
	old := g.pending
	g.pending = newPendingList(g.consumers.chunks, &g.consumers)
	g.pending.turns = old.turns
	for _, co := range g.consumers.byName {
		co.pending = 0
	}
	for d := range old.from(streams.ID{}) {
		if d.owner != nobody {
			if p, i := g.consumers.locate(d.owner); p.seats[i] == nil {
				d.owner, d.time = nobody, 0
			}
		}
		g.pending.append(&d)
	}
}
