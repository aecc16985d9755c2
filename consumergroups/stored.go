package consumergroups

import (
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// The stored form. Opening it reads the groups and their consumers, but no pending list of any size.
//
//	groups:   n, then a child for each group, in order of their names
//	group:    name, last delivered ID, entries read, pending list, n, then a child for each page,
//	          and unless all of these are 0: redeliveries, dead letters, condemned, has skips, the skips
//	pending:  byID, byOwner, byTime (chains, see pendingList), recent, turns, released
//	page:     n, then for each seat: is taken, and if so its consumer
//	consumer: name, seen time, active time, number of pending entries
//
// Each of the three kinds of chunk ends there. A later format can add to one at its end, as format 2
// has to the group.

// DecodeStream reads a stored stream, with its groups.
func DecodeStream(d *storage.Decoder) keyspace.Object { return streams.Decode(d, loadGroups) }

// Encode implements storage.Node.
func (gs *groups) Encode(e *storage.Encoder) {
	e.Count(len(gs.byName))
	for _, g := range gs.byName {
		e.Child(g)
	}
}

func loadGroups(parent *storage.Decoder) streams.Groups {
	gs := &groups{chunks: parent.Chunks()}
	d := parent.LoadChild(gs)
	for range d.Count() {
		gs.byName = append(gs.byName, loadGroup(d))
	}
	return gs
}

// Drop implements storage.Droppable.
func (gs *groups) Drop(chunks *storage.Chunks) {
	chunks.Forget(gs, 0)
	for _, g := range gs.byName {
		chunks.Discard(g)
	}
}

// Encode implements storage.Node.
func (g *group) Encode(e *storage.Encoder) {
	e.String(g.name)
	g.progress.Last.Encode(e)
	e.Int(g.progress.Read)

	p := &g.pending
	p.byID.Encode(e)
	p.byOwner.Encode(e)
	p.byTime.Encode(e)
	e.Count(p.recent)
	e.Uint(p.turns)
	e.Count(p.released)

	e.Count(len(g.consumers.pages))
	for _, page := range g.consumers.pages {
		e.Child(page)
	}

	if g.redeliveries != 0 || g.deadLetters != 0 || p.condemned != 0 || g.skips != nil {
		e.Int(g.redeliveries)
		e.Int(g.deadLetters)
		e.Count(p.condemned)
		if e.Bool(g.skips != nil); g.skips != nil {
			g.skips.Encode(e)
		}
	}
}

func loadGroup(parent *storage.Decoder) *group {
	g := &group{consumers: roster{chunks: parent.Chunks()}}
	d := parent.LoadChild(g)
	g.name = d.String()
	g.progress = streams.Progress{Last: streams.DecodeID(d), Read: d.Int()}
	g.pending = pendingList{
		byID: chain.Decode(d, streams.KeySize).Scattered(), byOwner: chain.DecodeSet(d), byTime: chain.DecodeSet(d),
		recent: d.Count(), turns: d.Uint(), released: d.Count(), consumers: &g.consumers,
	}
	for range d.Count() {
		g.consumers.loadPage(d)
	}
	if d.More() {
		g.redeliveries, g.deadLetters, g.pending.condemned = d.Int(), d.Int(), d.Count()
		if hasSkips := d.Bool(); hasSkips {
			g.skips = new(chain.DecodeSet(d))
		}
	}
	return g
}

// Drop implements storage.Droppable.
func (g *group) Drop(chunks *storage.Chunks) {
	chunks.Forget(g, 0)
	g.pending.byID.Drop(chunks)
	g.pending.byOwner.Drop(chunks)
	g.pending.byTime.Drop(chunks)
	if g.skips != nil {
		g.skips.Drop(chunks)
	}
	for _, page := range g.consumers.pages {
		chunks.Forget(page, 0)
	}
}

// Encode implements storage.Node.
func (p *page) Encode(e *storage.Encoder) {
	e.Count(len(p.seats))
	for _, co := range p.seats {
		if e.Bool(co != nil); co != nil {
			e.String(co.name)
			e.Int(co.seen)
			e.Int(co.active)
			e.Count(co.pending)
		}
	}
}

func (r *roster) loadPage(parent *storage.Decoder) {
	p := &page{}
	d := parent.LoadChild(p)
	p.seats = make([]*consumer, d.Count())
	for i := range p.seats {
		s := seat(len(r.pages)*pageSeats + i + 1)
		if taken := d.Bool(); !taken {
			r.vacant = append(r.vacant, s)
			continue
		}
		p.seats[i] = &consumer{seat: s, name: d.String(), seen: d.Int(), active: d.Int(), pending: d.Count()}
		r.index(p.seats[i])
	}
	r.pages = append(r.pages, p)
}
