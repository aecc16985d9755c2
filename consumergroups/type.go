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
	Copy:     copyStream,
	Memory: func(object keyspace.Object) int {
		resident, cold := memory(object)
		return resident + cold
	},
	Cold: func(object keyspace.Object) int {
		_, cold := memory(object)
		return cold
	},
	AlarmByPolicy: alarm,
	Ring:          ring,
	Append: func(c *keyspace.Call, key []byte, fields [][]byte, bounded bool) error {
		_, err := streams.Append(c, key, fields, bounded)
		return err
	},
	Queueing: keyspace.Queueing{
		Info: queueInfo, Cancel: streams.Cancel, Redrive: redrive, Admit: streams.Admit, Aside: streams.Aside, Jobs: streams.Jobs,
	},
}

// memory is Stream.Memory with the groups. They and their consumers never leave memory, but pending lists
// do. To take constant time, it lets the first few groups stand for all.
func memory(object keyspace.Object) (resident, cold int) {
	const sampled, perGroup, perConsumer = 8, 900, 128
	s := object.(*streams.Stream)
	resident, cold = s.Memory()
	all := groupsOf(s).all()
	sample := all[:min(len(all), sampled)]
	for _, g := range sample {
		p := &g.pending
		resident += (perGroup + len(g.name) + perConsumer*g.consumers.len()) * len(all) / len(sample)
		cold += (p.byID.Bytes() + p.byOwner.Bytes() + p.byTime.Bytes()) * len(all) / len(sample)
	}
	return resident, cold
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
	if clone.redeliveries, clone.deadLetters = g.redeliveries, g.deadLetters; g.skips != nil {
		clone.skips = new(g.skips.Clone())
	}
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
