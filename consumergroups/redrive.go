package consumergroups

import (
	"bytes"
	"slices"

	"example.org/broker/keyspace"
	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// redrive implements keyspace.Queueing. The letters in the dead-letter key go first, and then those that
// never got there. It records its outcome, letter by letter.
func redrive(c *keyspace.Call, key []byte, limit int) (sent int, err error) {
	s, err := streams.Edit(c, key)
	if err != nil {
		return 0, err
	}
	sent, err = redriveLetters(c, key, limit)
	if err == nil && c.Policy(key).Retries() {
		for _, g := range groupsOf(s).all() {
			for ; g.pending.condemned > 0 && sent < limit; sent++ {
				groupsOf(s).willChange(g)
				g.revive(c, key, g.pending.firstCondemned().id)
			}
		}
	}
	if sent > 0 {
		err = nil // the next call meets it
	}
	return sent, err
}

func redriveLetters(c *keyspace.Call, key []byte, limit int) (sent int, err error) {
	deadKey := c.Policy(key).DeadLetterKey(key)
	dead, _ := streams.Edit(c, deadKey) // one of another type has none of the letters
	if dead == nil {
		return 0, nil
	}
	searched := dead.Searched(key)
	defer func() { dead.SetSearched(key, searched) }()
	var fields [][]byte
	for at, looks, size := dead.Seek(dead.After(searched)), 0, 0; at.Valid() && sent < limit && size < keyspace.RedriveBytes; {
		entry := streams.Entry(at.Element())
		fields = entry.AppendFields(fields[:0])
		letter, ok := streams.ParseLetter(fields)
		switch {
		case ok && belongsTo(c, key, deadKey, letter.Origin):
			if err := sendBack(c, key, &letter); err != nil {
				return sent, err
			}
			dead.Withdraw(c, deadKey, entry.ID())
			at, sent, size = dead.Seek(at.Position()), sent+1, size+len(entry)
		case looks < keyspace.RedriveLooks || sent == 0 && !c.CanBlock:
			looks, searched = looks+1, entry.ID()
			at.Next()
		case sent > 0:
			return sent, nil
		default:
			return 0, c.Yield(key)
		}
	}
	return sent, nil
}

// belongsTo reports whether a letter from an origin, in a stream's dead-letter key, is that stream's. In its
// default key it may be under another name, since both can be renamed, unless a policy sends it there.
func belongsTo(c *keyspace.Call, key, deadKey, origin []byte) bool {
	named := func(source []byte) bool { return c.Policy(source).DeadLetter == string(deadKey) }
	return bytes.Equal(origin, key) || !named(key) && !named(origin)
}

// sendBack has a dead letter delivered again to the group that failed it, and to no other: as the original
// entry if that is still there, and else as a new one that the others skip.
func sendBack(c *keyspace.Call, key []byte, letter *streams.Letter) error {
	s, _ := streams.Edit(c, key)
	failed := groupsOf(s).find(letter.Group)
	if failed != nil && c.Policy(key).Retries() && slices.EqualFunc(fieldsAt(s, letter.ID), letter.Fields, bytes.Equal) {
		groupsOf(s).willChange(failed)
		failed.revive(c, key, letter.ID)
		return nil
	}
	s, err := streams.Append(c, key, letter.Fields, true)
	if err == nil && failed != nil && len(groupsOf(s).all()) > 1 {
		groupsOf(s).reserve(failed, s.LastID())
		c.Record([]byte(recordReserved), key, letter.Group, s.LastID().Text())
	}
	return err
}

func fieldsAt(s *streams.Stream, id streams.ID) [][]byte {
	if entry := s.Find(id); entry != nil {
		return entry.AppendFields(nil)
	}
	return nil
}

// revive makes an entry pending and ready, with no deliveries.
func (g *group) revive(c *keyspace.Call, key []byte, id streams.ID) {
	g.pending.put(delivery{id: id, owner: nobody})
	streams.Announce(c, key, "qredrive")
	c.DB.Wake(key)
	c.Record([]byte(recordRevived), key, []byte(g.name), id.Text())
}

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
