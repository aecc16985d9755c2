// Package consumergroups shares out a stream's entries among the consumers of a group, and keeps each
// one pending until it is acknowledged.
package consumergroups

import (
	"slices"
	"sort"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// groups is the groups of one stream.
type groups struct {
	storage.Chunk
	chunks   *storage.Chunks
	byName   []*group // sorted
	lastRung int      // the position of the last that got timed work
	tracing
}

type group struct {
	storage.Chunk
	name      string
	progress  streams.Progress
	consumers roster
	pending   pendingList

	redeliveries, deadLetters int64      // ever
	skips                     *chain.Set // the IDs of unread entries that were sent back to another group; nil for most
}

func newGroup(chunks *storage.Chunks, name []byte, progress streams.Progress) *group {
	g := &group{name: string(name), progress: progress, consumers: roster{chunks: chunks}}
	g.pending = newPendingList(chunks, &g.consumers)
	return g
}

// groupsOf returns a stream's groups. The stream may be nil, and so may the result.
func groupsOf(s *streams.Stream) *groups {
	if s == nil || s.Groups == nil {
		return nil
	}
	return s.Groups.(*groups)
}

func (gs *groups) all() []*group {
	if gs == nil {
		return nil
	}
	return gs.byName
}

func (gs *groups) search(name []byte) (position int, found bool) {
	all := gs.all()
	position = sort.Search(len(all), func(i int) bool { return all[i].name >= string(name) })
	return position, position < len(all) && all[position].name == string(name)
}

// find returns a group for reading, or nil.
func (gs *groups) find(name []byte) *group {
	if i, found := gs.search(name); found {
		return gs.byName[i]
	}
	return nil
}

// edit is find for a caller that may change the group.
func (gs *groups) edit(name []byte) *group {
	g := gs.find(name)
	if g != nil {
		gs.willChange(g)
	}
	return g
}

func (gs *groups) willChange(g *group) {
	gs.chunks.WillChange(gs)
	gs.chunks.WillChange(g)
	gs.editing(g)
}

// add makes a group under a name that is free.
func (gs *groups) add(name []byte, progress streams.Progress) {
	i, _ := gs.search(name)
	gs.chunks.WillChange(gs)
	gs.byName = slices.Insert(gs.byName, i, newGroup(gs.chunks, name, progress))
}

// remove destroys a group, and reports whether there was one.
func (gs *groups) remove(name []byte) bool {
	i, found := gs.search(name)
	if found {
		gs.chunks.WillChange(gs)
		gs.chunks.Discard(gs.byName[i])
		gs.byName = slices.Delete(gs.byName, i, i+1)
	}
	return found
}

// Delivered implements streams.Groups.
func (gs *groups) Delivered() streams.ID {
	least := streams.MaxID
	for _, g := range gs.byName {
		if g.progress.Last.Less(least) {
			least = g.progress.Last
		}
	}
	return least
}

// Pending implements streams.Groups.
func (gs *groups) Pending(id streams.ID) bool {
	return slices.ContainsFunc(gs.byName, func(g *group) bool {
		_, found := g.pending.search(id)
		return found
	})
}

// Forget implements streams.Groups.
func (gs *groups) Forget(first, last streams.ID) (changed bool) {
	for _, g := range gs.byName {
		if position, count := g.pending.span(first, last); count > 0 {
			gs.willChange(g)
			g.pending.remove(position, count)
			changed = true
		}
	}
	return changed
}

// editStream returns the stream at a key, or nil, for a command that may change its groups. Redis
// counts that as a read of the key, so a miss is reported.
func editStream(c *keyspace.Call, key []byte) (*streams.Stream, error) {
	s, err := streams.Edit(c, key)
	if s == nil && err == nil {
		return keyspace.Read[*streams.Stream](c, key)
	}
	return s, err
}

// editGroup returns the stream and the group that the first two arguments name, which must exist.
func editGroup(c *keyspace.Call, lookUp func(*keyspace.Call, []byte) (*streams.Stream, error)) (*streams.Stream, *group, error) {
	s, err := lookUp(c, c.Args[1])
	g := groupsOf(s).edit(c.Args[2])
	if g == nil && err == nil {
		err = errNoKeyOrGroup(c.Args[1], c.Args[2], "")
	}
	return s, g, err
}

func errNoKeyOrGroup(key, group []byte, where string) error {
	return command.Errorf("NOGROUP No such key '%s' or consumer group '%s'%s", excerpt(key), excerpt(group), where)
}

func errNoGroup(key, group []byte) error {
	return command.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", excerpt(group), excerpt(key))
}

func excerpt(word []byte) []byte { return command.Excerpt(word, len(word)) }
