package consumergroups

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// unassigned owns an imported delivery until its consumer is known.
const unassigned seat = math.MaxUint32

// Builder puts together groups that were exported, by Redis or by us. Each one comes as its name, its
// pending entries, and then who owns which of them. It checks whatever a group relies on.
type Builder struct {
	groups     groups
	group      *group
	owner      seat
	unassigned int
	assigned   chain.Cursor // at the delivery that was assigned last
}

// NewBuilder starts with no groups.
func NewBuilder(chunks *storage.Chunks) *Builder { return &Builder{groups: groups{chunks: chunks}} }

// AddGroup starts the next group.
func (b *Builder) AddGroup(name []byte, progress streams.Progress) error {
	if progress.Read < streams.Unknown {
		return errors.New("a consumer group has read a negative number of entries")
	}
	b.group = newGroup(b.groups.chunks, name, progress)
	b.assigned = b.group.pending.byID.Seek(0)
	b.groups.byName = append(b.groups.byName, b.group)
	return nil
}

// AddDelivery appends a pending entry to the group.
func (b *Builder) AddDelivery(from Delivery) error {
	p := &b.group.pending
	switch {
	case !p.endsBefore(from.ID):
		return errors.New("pending entries are out of order")
	case from.Time < 0 || from.Count < 0:
		return errors.New("a pending entry has a negative time or count")
	}
	p.turns++
	d := delivery{id: from.ID, owner: unassigned, time: from.Time, count: from.Count, turn: p.turns}
	var packed [deliverySize]byte
	p.byID.Append(d.pack(packed[:0]))
	b.assigned = p.byID.Seek(0)
	b.unassigned++
	return nil
}

// AddConsumer adds a consumer to the group. Its Pending is ignored: see Assign.
func (b *Builder) AddConsumer(from Consumer) error {
	name := []byte(from.Name)
	switch {
	case b.group.consumers.find(name) != nil:
		return errors.New("a consumer group repeats a consumer")
	case from.Seen < 0 || from.Active < never:
		return errors.New("a consumer has a negative time")
	}
	co := b.group.consumers.add(name, from.Seen)
	co.active, b.owner = from.Active, co.seat
	return nil
}

// Assign gives a pending entry to the consumer that was added last.
func (b *Builder) Assign(id streams.ID) error { return b.assign(id, b.owner) }

// Release leaves a pending entry to nobody, as XNACK does.
func (b *Builder) Release(id streams.ID) error { return b.assign(id, nobody) }

func (b *Builder) assign(id streams.ID, owner seat) error {
	p := &b.group.pending
	var key [streams.KeySize]byte
	if b.assigned.Find(id.AppendKey(key[:0])) == nil {
		return errors.New("a consumer group lacks an entry that is said to be pending")
	}
	packed := p.byID.Edit(b.assigned.Position())
	d := unpack(packed)
	if d.owner != unassigned {
		return errors.New("a pending entry has two owners")
	}
	if d.owner = owner; owner == nobody {
		d.time = 0
		p.admit(&d)
	} else {
		p.tally(owner, 1) // it keeps its turn: entries of the same millisecond are claimed in order of ID
	}
	d.pack(packed[:0])
	p.index(d)
	b.unassigned--
	return nil
}

// Finish gives the groups to a stream that has none.
func (b *Builder) Finish(s *streams.Stream) error {
	all := b.groups.byName
	slices.SortFunc(all, func(a, b *group) int { return strings.Compare(a.name, b.name) })
	switch {
	case b.unassigned > 0:
		return errors.New("a pending entry has no consumer")
	case len(slices.CompactFunc(all, func(a, b *group) bool { return a.name == b.name })) < len(all):
		return errors.New("a stream repeats a consumer group")
	case len(all) > 0:
		s.Groups = &b.groups
	}
	return nil
}

// CountDelivery precedes the XCLAIM by which a master passes on a new delivery. An older Redis tells its
// replicas nothing else of it, and the group's count of entries read, and so its lag, would be wrong for good.
func CountDelivery(c *keyspace.Call) error {
	s, g, err := editGroup(c, editStream)
	if err != nil {
		return err
	}
	id, err := streams.ParseID(c.Args[5])
	if err != nil {
		return err
	}
	if g.progress.Last.Less(id) && s.After(id) == s.After(g.progress.Last)+1 {
		s.Advance(&g.progress, id)
		c.Record([]byte("XGROUP"), []byte("SETID"), c.Args[1], c.Args[2], c.Args[5],
			[]byte("ENTRIESREAD"), strconv.AppendInt(nil, g.progress.Read, 10))
	}
	return nil
}
