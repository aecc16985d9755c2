package consumergroups

import "example.org/broker/streams"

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
