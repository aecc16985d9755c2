package consumergroups

import "example.org/broker/streams"

// These methods load what a command is going to use, before it changes anything. See keyspace.Call.Try.

func (p *pendingList) inMemory() bool {
	return p.byID.InMemory() && p.byOwner.InMemory() && p.byTime.InMemory()
}

// need loads the deliveries with these IDs, and their places in the indexes.
func (p *pendingList) need(ids ...streams.ID) { p.needFor(nil, ids...) }

// needFor is need for deliveries that go to a consumer, which may be nil. Those that it owns keep their place by owner.
func (p *pendingList) needFor(co *consumer, ids ...streams.ID) {
	if p.inMemory() {
		return
	}
	var key [max(ownerKeySize, timeKeySize)]byte
	for _, id := range ids {
		if position, packed := p.byID.Search(id.AppendKey(key[:0])); packed != nil && position < p.indexed() {
			d := unpack(packed)
			if p.byTime.Search(d.timeKey(key[:0])); co == nil || co.seat != d.owner {
				p.byOwner.Search(d.ownerKey(key[:0]))
			}
		}
	}
}

// needEnds loads where deliveries to a consumer, which may be nil, are added.
func (p *pendingList) needEnds(co *consumer) {
	if p.inMemory() {
		return
	}
	p.byID.Need(p.indexed(), 1)
	p.byID.Need(p.len()-1, 1)
	p.byTime.Need(p.byTime.Len()-1, 1)
	if co != nil {
		var key [ownerKeySize]byte
		last := delivery{owner: co.seat, id: streams.MaxID}
		p.byOwner.Search(last.ownerKey(key[:0]))
	}
}

// need loads the entries that a reader will get from the stream, or from its history.
func (r *reading) need(src *source) {
	p, co := &src.group.pending, src.group.consumers.find(r.Consumer)
	p.needEnds(co)
	switch {
	case src.after == streams.MaxID:
		src.stream.Need(src.group.progress.Last, r.Count)
	case co != nil:
		entries, left := src.stream.Finder(), r.Count
		for key := range p.keysOwnedBy(co, src.after.Next()) {
			entries.Find(streams.KeyID(key))
			p.needFor(co, streams.KeyID(key))
			if left--; left == 0 {
				break
			}
		}
	}
}

// needToClaim loads the entries and the deliveries with these IDs, and where a consumer's go.
func (g *group) needToClaim(s *streams.Stream, consumer []byte, ids ...streams.ID) {
	s.NeedEach(ids...)
	g.pending.needEnds(g.consumers.find(consumer))
	g.pending.need(ids...)
}
