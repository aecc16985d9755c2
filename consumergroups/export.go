package consumergroups

import (
	"cmp"
	"iter"
	"slices"

	"example.org/broker/streams"
)

// Group shows a consumer group for export. It is valid until the stream changes.
type Group struct {
	Name     string
	Progress streams.Progress
	// These are the numbers of pending entries, of those among them that nobody owns, and of consumers.
	Pending, Released, Members int

	group *group
}

// Delivery is a pending entry.
type Delivery struct {
	ID streams.ID
	// Time is that of the latest delivery, in Unix milliseconds, and Count the number of them.
	Time, Count int64
}

// Consumer is a member of a group.
type Consumer struct {
	Name string
	// Seen is when it last tried to read or claim, and Active when it last got an entry, or -1.
	Seen, Active int64
	// Pending is the number of entries that it owns.
	Pending int
}

// Export returns a stream's groups, in order of their names.
func Export(s *streams.Stream) []Group {
	var all []Group
	for _, g := range groupsOf(s).all() {
		all = append(all, Group{g.name, g.progress, g.pending.len(), g.pending.released, g.consumers.len(), g})
	}
	return all
}

// Deliveries yields the pending entries in order of ID.
func (g Group) Deliveries() iter.Seq[Delivery] {
	return func(yield func(Delivery) bool) {
		for d := range g.group.pending.from(streams.ID{}) {
			if !yield(Delivery{d.id, d.time, d.count}) {
				return
			}
		}
	}
}

// Consumers yields the consumers in order of their names, each with the IDs that it owns.
func (g Group) Consumers() iter.Seq2[Consumer, iter.Seq[streams.ID]] {
	return func(yield func(Consumer, iter.Seq[streams.ID]) bool) {
		for _, co := range g.group.consumers.sorted() {
			owned := func(yield func(streams.ID) bool) {
				g.group.pending.keysOwnedBy(co, streams.ID{})(func(key []byte) bool { return yield(streams.KeyID(key)) })
			}
			if !yield(Consumer{co.name, co.seen, co.active, co.pending}, owned) {
				return
			}
		}
	}
}

// ReleasedIDs yields the pending entries that nobody owns, in order of their release. It must leave the
// list as it is, so it merges the recent ones with those in the index.
func (g Group) ReleasedIDs() iter.Seq[streams.ID] {
	return func(yield func(streams.ID) bool) {
		p := &g.group.pending
		recent, at := p.recentlyReleased(), p.byTime.Seek(0)
		for indexed := p.released - len(recent); at.Position() < indexed || len(recent) > 0; {
			var id streams.ID
			if at.Position() == indexed || len(recent) > 0 && recent[0].turn < turnInTimeKey(at.Element()) {
				id, recent = recent[0].id, recent[1:]
			} else {
				id = idInTimeKey(at.Element())
				at.Next()
			}
			if !yield(id) {
				return
			}
		}
	}
}

// recentlyReleased returns the released deliveries that are not indexed, in order of their release.
func (p *pendingList) recentlyReleased() (released []delivery) {
	for at := p.byID.Seek(p.indexed()); p.released > 0 && at.Valid(); at.Next() {
		if d := unpack(at.Element()); d.owner == nobody {
			released = append(released, d)
		}
	}
	slices.SortFunc(released, func(a, b delivery) int { return cmp.Compare(a.turn, b.turn) })
	return released
}

// Any reports whether a stream has a group.
func Any(s *streams.Stream) bool { return len(groupsOf(s).all()) > 0 }
