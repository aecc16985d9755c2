package consumergroups

import (
	"slices"

	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// XGROUP DELCONSUMER and trims with DELREF can take millions off a pending list, and must do so in one step.
// Searching the indexes for each would take seconds. A whole list goes without being read, and a large
// part of one in a single pass over each chain.

// isBulk reports whether a pass over the list is cheaper than so many searches.
func (p *pendingList) isBulk(count int) bool { return count > maxRecent && count > p.len()/64 }

// removeRange is remove for a bulk.
func (p *pendingList) removeRange(position, count int) {
	if count == p.len() && p.consumers.tracer == nil {
		p.clear()
		return
	}
	first, last := p.at(position).id, p.at(position+count-1).id
	indexed := max(min(p.indexed()-position, count), 0)
	var owners []seat
	for at := p.byID.Seek(position); at.Position() < position+count; at.Next() {
		if owner := ownerOf(at.Element()); len(owners) == 0 || owners[len(owners)-1] != owner {
			owners = append(owners, owner)
		}
		p.settle(at.Element())
	}
	p.byID.Delete(position, count)
	p.recent -= count - indexed

	slices.Sort(owners)
	for _, owner := range slices.Compact(owners) {
		p.unindexOwner(owner, first, last)
	}
	deleteWhere(&p.byTime.Chain, 0, indexed, func(key []byte) bool {
		id := idInTimeKey(key)
		return !id.Less(first) && !last.Less(id)
	})
}

func (p *pendingList) clear() {
	for _, c := range [...]*chain.Chain{&p.byID, &p.byOwner.Chain, &p.byTime.Chain} {
		c.Delete(0, c.Len())
	}
	p.recent, p.released, p.condemned = 0, 0, 0
	for _, co := range p.consumers.byName {
		if co.pending > 0 {
			p.tally(co.seat, -co.pending)
		}
	}
}

// removeOwnedBy deletes all of a consumer's deliveries.
func (p *pendingList) removeOwnedBy(co *consumer) {
	switch {
	case co.pending == p.len():
		p.remove(0, p.len())
	case p.isBulk(co.pending):
		p.removeMany(co)
	default:
		p.removeAll(p.idsOwnedBy(co)...)
	}
}

func (p *pendingList) idsOwnedBy(co *consumer) []streams.ID {
	ids := make([]streams.ID, 0, co.pending)
	for key := range p.keysOwnedBy(co, streams.ID{}) {
		ids = append(ids, streams.KeyID(key))
	}
	return ids
}

func (p *pendingList) removeMany(co *consumer) {
	p.indexAllBut(0)
	// A delivery that has an owner has a turn of its own, and turns are dense enough for a set of bits.
	turns := map[uint64]uint64{}
	count := co.pending
	deleteWhere(&p.byID, 0, count, func(packed []byte) bool {
		if ownerOf(packed) != co.seat {
			return false
		}
		turn := unpack(packed).turn
		turns[turn/64] |= 1 << (turn % 64)
		p.settle(packed)
		return true
	})
	p.unindexOwner(co.seat, streams.ID{}, streams.MaxID)
	deleteWhere(&p.byTime.Chain, p.released, count, func(key []byte) bool {
		turn := turnInTimeKey(key)
		return turns[turn/64]&(1<<(turn%64)) != 0
	})
}

// unindexOwner takes an interval of one owner's IDs out of byOwner.
func (p *pendingList) unindexOwner(owner seat, first, last streams.ID) {
	from, to := delivery{owner: owner, id: first}, delivery{owner: owner, id: last}
	start := p.byOwner.Rank(from.ownerKey(nil))
	end, found := p.byOwner.Search(to.ownerKey(nil))
	if found != nil {
		end++
	}
	p.byOwner.Delete(start, end-start)
}

// deleteWhere deletes the count elements that match, from a position on. It asks about each once.
func deleteWhere(c *chain.Chain, position, count int, matches func([]byte) bool) {
	for count > 0 {
		at := c.Seek(position)
		for !matches(at.Element()) {
			at.Next()
		}
		start, run := at.Position(), 1
		for at.Next(); run < count && matches(at.Element()); at.Next() {
			run++
		}
		c.Delete(start, run)
		position, count = start+1, count-run
	}
}
