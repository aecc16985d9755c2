package consumergroups

import (
	"encoding/binary"
	"iter"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
	"example.org/broker/streams"
)

// maxRecent bounds the deliveries that are left out of a pending list's indexes.
const maxRecent = 2048

// delivery is a pending entry: one that was handed out and has not been acknowledged.
type delivery struct {
	id    streams.ID
	owner seat
	time  int64  // of the latest delivery, in Unix milliseconds; 0 if nobody owns it
	count int64  // of deliveries
	turn  uint64 // orders deliveries with the same time; set by pendingList, unless it is one of retry.go
}

// pendingList is a group's deliveries, in order of ID, with two indexes. All numbers are big-endian:
//
//	byID:    ID (16 bytes), owner (4), time (8), turn (8), count (8)
//	byOwner: owner (4), ID (16)
//	byTime:  0 if nobody owns it and else time + 1 (8), turn (8), ID (16)
//
// Most entries are acknowledged moments after their delivery, and keeping the indexes would be most of
// their cost. So the last few of byID, the recent ones, are not indexed until they have to be.
type pendingList struct {
	byID            chain.Chain
	byOwner, byTime chain.Set
	recent          int

	turns     uint64
	released  int     // deliveries that nobody owns
	condemned int     // those of them that are dead letters
	consumers *roster // whose counts of pending entries change here and nowhere else
	outlook
}

const (
	deliverySize = streams.KeySize + 4 + 3*8
	ownerKeySize = 4 + streams.KeySize
	timeKeySize  = 2*8 + streams.KeySize
)

func (d *delivery) pack(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint32(d.id.AppendKey(dst), uint32(d.owner))
	dst = binary.BigEndian.AppendUint64(dst, uint64(d.time))
	dst = binary.BigEndian.AppendUint64(dst, d.turn)
	return binary.BigEndian.AppendUint64(dst, uint64(d.count))
}

func unpack(packed []byte) delivery {
	return delivery{
		id:    streams.KeyID(packed),
		owner: ownerOf(packed),
		time:  int64(binary.BigEndian.Uint64(packed[20:])),
		turn:  binary.BigEndian.Uint64(packed[28:]),
		count: int64(binary.BigEndian.Uint64(packed[36:])),
	}
}

func ownerOf(packed []byte) seat { return seat(binary.BigEndian.Uint32(packed[16:])) }

func (d *delivery) ownerKey(dst []byte) []byte {
	return d.id.AppendKey(binary.BigEndian.AppendUint32(dst, uint32(d.owner)))
}

func (d *delivery) timeKey(dst []byte) []byte {
	rank := uint64(d.time) + 1
	if d.owner == nobody {
		rank = 0
	}
	return d.id.AppendKey(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, rank), d.turn))
}

// idle is the time since the delivery.
func (d *delivery) idle(now int64) int64 { return max(now-d.time, 0) }

// idleFor reports whether the entry has waited long enough to be claimed. A released one always has.
func (d *delivery) idleFor(minIdle, now int64) bool {
	return d.owner == nobody || d.idle(now) >= minIdle
}

// again counts one more delivery. The count that XNACK FATAL sets is the greatest, and stays.
func (d *delivery) again() { d.count = max(d.count, d.count+1) }

func newPendingList(chunks *storage.Chunks, consumers *roster) pendingList {
	return pendingList{
		byID: chain.New(chunks, streams.KeySize).Scattered(), byOwner: chain.NewSet(chunks), byTime: chain.NewSet(chunks),
		consumers: consumers,
	}
}

func (p *pendingList) len() int { return p.byID.Len() }

// indexed is the number of deliveries, from the first on, that are in the indexes.
func (p *pendingList) indexed() int { return p.len() - p.recent }

func (p *pendingList) at(position int) delivery { return unpack(p.byID.At(position)) }

// search returns the position of the first delivery that is not before id, and whether it has that ID.
func (p *pendingList) search(id streams.ID) (position int, found bool) {
	var key [streams.KeySize]byte
	position, packed := p.byID.Search(id.AppendKey(key[:0]))
	return position, packed != nil
}

// span returns where the deliveries of an interval of IDs begin, and how many there are.
func (p *pendingList) span(first, last streams.ID) (position, count int) {
	position, _ = p.search(first)
	end, found := p.search(last)
	if found {
		end++
	}
	return position, max(end-position, 0)
}

// endsBefore reports whether every delivery precedes id.
func (p *pendingList) endsBefore(id streams.ID) bool {
	return p.len() == 0 || p.at(p.len()-1).id.Less(id)
}

// put adds a delivery, in place of any with its ID.
func (p *pendingList) put(d delivery) {
	p.admit(&d)
	position, found := p.search(d.id)
	indexed := position < p.indexed()
	var packed [deliverySize]byte
	if found {
		old := p.at(position)
		p.uncount(p.byID.At(position))
		if p.byID.Replace(position, d.pack(packed[:0])); indexed {
			p.reindex(old, d)
		}
	} else if p.byID.Insert(position, d.pack(packed[:0])); indexed {
		p.index(d)
	} else {
		p.addRecent()
	}
}

// append is put for a delivery that follows all others.
func (p *pendingList) append(d *delivery) {
	p.admit(d)
	var packed [deliverySize]byte
	p.byID.Append(d.pack(packed[:0]))
	p.addRecent()
}

func (p *pendingList) addRecent() {
	if p.recent++; p.recent > maxRecent {
		p.indexAllBut(maxRecent)
	}
}

// remove deletes count deliveries from a position on.
func (p *pendingList) remove(position, count int) {
	if p.isBulk(count) {
		p.removeRange(position, count)
		return
	}
	indexed := p.indexed()
	for at := p.byID.Seek(position); at.Position() < position+count; at.Next() {
		packed := at.Element()
		if p.settle(packed); at.Position() < indexed {
			p.unindex(unpack(packed))
		} else {
			p.recent--
		}
	}
	p.byID.Delete(position, count)
}

// removeAll deletes the deliveries with these IDs, and returns how many there were. Consumers tend to
// acknowledge what they got in the order they got it, so neighbours go together.
func (p *pendingList) removeAll(ids ...streams.ID) (removed int) {
	for len(ids) > 0 {
		position, found := p.search(ids[0])
		run := 1
		if found {
			at := p.byID.Seek(position + 1)
			for ; run < len(ids) && at.Valid() && streams.KeyID(at.Element()) == ids[run]; at.Next() {
				run++
			}
			p.remove(position, run)
			removed += run
		}
		ids = ids[run:]
	}
	return removed
}

func (p *pendingList) admit(d *delivery) {
	p.consumers.chunks.Alter()
	switch p.turns++; {
	case d.owner != nobody || d.turn < resting:
		d.turn = p.turns
	case d.turn == condemned:
		p.condemned++
	}
	p.note(d)
	p.tally(d.owner, 1)
	if p.consumers.tracer != nil {
		p.consumers.traceDelivery(d)
	}
}

// settle accounts for a packed delivery that is leaving the list.
func (p *pendingList) settle(packed []byte) {
	if p.consumers.tracer != nil {
		p.consumers.tracer.Settled(streams.KeyID(packed))
	}
	p.uncount(packed)
}

func (p *pendingList) uncount(packed []byte) {
	owner := ownerOf(packed)
	if p.tally(owner, -1); owner == nobody && unpack(packed).turn == condemned {
		p.condemned--
	}
}

func (p *pendingList) tally(owner seat, change int) {
	if owner == nobody {
		p.consumers.chunks.Alter()
		p.released += change
	} else {
		p.consumers.edit(owner).pending += change
	}
}

func (p *pendingList) index(d delivery) {
	var key [max(ownerKeySize, timeKeySize)]byte
	p.byOwner.Add(d.ownerKey(key[:0]))
	p.byTime.Add(d.timeKey(key[:0]))
}

func (p *pendingList) unindex(d delivery) {
	var key [max(ownerKeySize, timeKeySize)]byte
	p.byOwner.Remove(d.ownerKey(key[:0]))
	p.byTime.Remove(d.timeKey(key[:0]))
}

func (p *pendingList) reindex(old, d delivery) {
	var key [max(ownerKeySize, timeKeySize)]byte
	if old.owner != d.owner {
		p.byOwner.Remove(old.ownerKey(key[:0]))
		p.byOwner.Add(d.ownerKey(key[:0]))
	}
	p.byTime.Remove(old.timeKey(key[:0]))
	p.byTime.Add(d.timeKey(key[:0]))
}

// indexAllBut leaves at most so many deliveries recent. No client can tell, so it needs no record.
func (p *pendingList) indexAllBut(recent int) {
	for ; p.recent > recent; p.recent-- {
		p.index(p.at(p.indexed()))
	}
}

// from yields the deliveries from an ID on. The list must not change meanwhile.
func (p *pendingList) from(first streams.ID) iter.Seq[delivery] {
	return func(yield func(delivery) bool) {
		position, _ := p.search(first)
		for at := p.byID.Seek(position); at.Valid() && yield(unpack(at.Element())); {
			at.Next()
		}
	}
}

// ownedBy is from for one consumer's deliveries.
func (p *pendingList) ownedBy(co *consumer, first streams.ID) iter.Seq[delivery] {
	return func(yield func(delivery) bool) {
		at := p.byID.Seek(0)
		for key := range p.keysOwnedBy(co, first) {
			if !yield(unpack(at.Find(key))) {
				return
			}
		}
	}
}

// keysOwnedBy is ownedBy for the binary IDs alone, which takes no search for each.
func (p *pendingList) keysOwnedBy(co *consumer, first streams.ID) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if co.pending == 0 {
			return
		}
		var key [ownerKeySize]byte
		start, left := delivery{owner: co.seat, id: first}, co.pending
		for at := p.byOwner.Seek(p.byOwner.Rank(start.ownerKey(key[:0]))); left > 0 && at.Valid(); at.Next() {
			if seat(binary.BigEndian.Uint32(at.Element())) != co.seat {
				break
			}
			if left--; !yield(at.Element()[4:]) {
				return
			}
		}
		position, _ := p.search(first)
		for at := p.byID.Seek(max(position, p.indexed())); left > 0 && at.Valid(); at.Next() {
			if packed := at.Element(); ownerOf(packed) == co.seat {
				if left--; !yield(packed[:streams.KeySize]) {
					return
				}
			}
		}
	}
}

// longestIdle yields the released deliveries that are due, in order of their release, and then those with
// an owner from the earliest on. The list must be ready to be changed, but must not change meanwhile.
func (p *pendingList) longestIdle(now int64) iter.Seq[delivery] {
	return func(yield func(delivery) bool) {
		p.indexAllBut(0)
		for at := p.byTime.Seek(0); at.Valid(); at.Next() {
			if d := p.inTimeKey(at.Element()); d.due() > now {
				at.Move(p.released - 1 - at.Position())
			} else if !yield(d) {
				return
			}
		}
	}
}

func turnInTimeKey(key []byte) uint64 { return binary.BigEndian.Uint64(key[8:]) }

func idInTimeKey(key []byte) streams.ID { return streams.KeyID(key[timeKeySize-streams.KeySize:]) }

func (p *pendingList) inTimeKey(key []byte) delivery {
	_, packed := p.byID.Search(key[timeKeySize-streams.KeySize:])
	return unpack(packed)
}

// take returns the first deliveries of a sequence, up to limit.
func take(deliveries iter.Seq[delivery], limit int) (taken []delivery) {
	for d := range deliveries {
		if taken = append(taken, d); len(taken) == limit {
			break
		}
	}
	return taken
}
