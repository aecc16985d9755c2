package consumergroups

import (
	"slices"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/streams"
)

// Type describes streams, with their groups, to the keyspace.
var Type = &keyspace.Type{
	Kind: keyspace.Stream, Name: "stream",
	Decode:   DecodeStream,
	Encoding: func(keyspace.Entry, *config.Config) string { return "stream" },
	Len:      func(entry keyspace.Entry) int { return entry.Object.(*streams.Stream).Len() },
	Memory:   memory,
	Copy:     copyStream,
}

// memory counts groups and consumers, which never leave memory, but not the pending lists, which do. To
// take constant time, it lets the first few groups stand for all.
func memory(object keyspace.Object) int {
	const sampled, perGroup, perConsumer = 8, 900, 128
	s := object.(*streams.Stream)
	all := groupsOf(s).all()
	sample, size := all[:min(len(all), sampled)], 0
	for _, g := range sample {
		size += perGroup + len(g.name) + perConsumer*g.consumers.len()
	}
	return s.Memory() + size*len(all)/max(len(sample), 1)
}

func copyStream(chunks *storage.Chunks, object keyspace.Object) keyspace.Object {
	s := object.(*streams.Stream)
	clone := s.Copy()
	if all := groupsOf(s).all(); len(all) > 0 {
		gs := &groups{chunks: chunks}
		for _, g := range all {
			gs.byName = append(gs.byName, g.copy())
		}
		clone.Groups = gs
	}
	return clone
}

func (g *group) copy() *group {
	clone := &group{name: g.name, progress: g.progress, consumers: g.consumers.copy(), pending: g.pending}
	p := &clone.pending
	p.byID, p.byOwner, p.byTime, p.consumers = p.byID.Clone(), p.byOwner.Clone(), p.byTime.Clone(), &clone.consumers
	return clone
}

// copy leaves every consumer in its seat, by which the pending list knows it.
func (r *roster) copy() roster {
	clone := roster{chunks: r.chunks, vacant: slices.Clone(r.vacant)}
	for _, p := range r.pages {
		seats := make([]*consumer, len(p.seats))
		for i, co := range p.seats {
			if co != nil {
				seats[i] = new(*co)
				clone.index(seats[i])
			}
		}
		clone.pages = append(clone.pages, &page{seats: seats})
	}
	return clone
}
