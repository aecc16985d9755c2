package consumergroups

import (
	"example.org/broker/keyspace"
	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// A dead letter that comes back as a new entry is for one group. Each of the others has its ID among its skips.

// reserve has all groups but one skip an entry.
func (gs *groups) reserve(only *group, id streams.ID) {
	for _, g := range gs.byName {
		if g == only || !g.progress.Last.Less(id) {
			continue
		}
		if gs.willChange(g); g.skips == nil {
			g.skips = new(chain.NewSet(gs.chunks))
		}
		if _, found := g.skips.Search(id.AppendKey(nil)); found == nil {
			g.skips.Add(id.AppendKey(nil))
		}
	}
}

// Deleted implements streams.Groups.
func (gs *groups) Deleted(id streams.ID) {
	for _, g := range gs.byName {
		if g.skips == nil {
			continue
		}
		if position, found := g.skips.Search(id.AppendKey(nil)); found != nil {
			gs.willChange(g)
			g.skips.Delete(position, 1)
		}
	}
}

// pastSkips is the number of the group's skips that it has passed, or that were trimmed.
func (g *group) pastSkips(s *streams.Stream) int {
	position := s.After(g.progress.Last)
	if position == s.Len() {
		return g.skips.Len()
	}
	at := s.Seek(position)
	return g.skips.Rank(at.Element()[:streams.KeySize])
}

// skip moves the group past the next entries if they are for another, and returns how many it may read
// from there. It reports false if it has yet to find out.
func (g *group) skip(c *keyspace.Call, s *streams.Stream) (readable int, done bool) {
	g.skips.Delete(0, g.pastSkips(s))
	c.ChangedQuietly()
	for range perStep {
		position := s.After(g.progress.Last)
		if g.skips.Len() == 0 {
			g.skips.Drop(c.Chunks())
			g.skips = nil
			return s.Len() - position, true
		}
		next := streams.KeyID(g.skips.At(0))
		if readable = s.After(next.Prev()) - position; readable > 0 {
			return readable, true
		}
		s.Advance(&g.progress, next)
		g.skips.Delete(0, 1)
	}
	return 0, false
}
