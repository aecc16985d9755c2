package consumergroups

import (
	"maps"
	"slices"
	"strings"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/streams"
)

// pageSeats is the number of consumers that are stored together.
const pageSeats = 256

// never is the active time of a consumer that has yet to be given an entry.
const never = -1

// seat is the number by which pending entries name their consumer. Seats count from 1, and that of a
// deleted consumer is used again. No reply depends on them.
type seat uint32

// nobody owns the entries that were released with XNACK.
const nobody seat = 0

type consumer struct {
	name    string
	seat    seat
	seen    int64 // when it last tried to read or claim
	active  int64 // when that last made an entry pending for it
	pending int   // kept by pendingList
}

// roster is the consumers of a group. It is stored in pages, so that a checkpoint writes only those in
// which a consumer changed.
type roster struct {
	chunks  *storage.Chunks
	pages   []*page
	byName  map[string]*consumer
	inOrder []*consumer // what sorted returned, until a consumer comes or goes
	vacant  []seat
	sweep   sweep
	tracer  GroupTracer // only during a command
}

type page struct {
	storage.Chunk
	seats []*consumer // nil where vacant
}

func (r *roster) len() int { return len(r.byName) }

// find returns a consumer for reading, or nil.
func (r *roster) find(name []byte) *consumer { return r.byName[string(name)] }

// sorted returns the consumers in order of their names. The slice must not be changed.
func (r *roster) sorted() []*consumer {
	if r.inOrder == nil {
		r.inOrder = slices.SortedFunc(maps.Values(r.byName), func(a, b *consumer) int { return strings.Compare(a.name, b.name) })
	}
	return r.inOrder
}

// nameAt returns the name of the consumer in a seat, which is empty for nobody.
func (r *roster) nameAt(s seat) string {
	if s == nobody {
		return ""
	}
	p, i := r.locate(s)
	return p.seats[i].name
}

// edit returns the consumer in a seat, ready to be changed.
func (r *roster) edit(s seat) *consumer {
	p, i := r.locate(s)
	if p.Stored() { // which saves a call for each delivery
		r.chunks.WillChange(p)
	}
	r.chunks.Alter()
	return p.seats[i]
}

func (r *roster) locate(s seat) (*page, seat) { return r.pages[(s-1)/pageSeats], (s - 1) % pageSeats }

// add makes a consumer under a name that is free.
func (r *roster) add(name []byte, now int64) *consumer {
	co := &consumer{name: string(name), seen: now, active: never}
	if last := len(r.vacant) - 1; last >= 0 {
		co.seat, r.vacant = r.vacant[last], r.vacant[:last]
	} else if co.seat = seat(r.len() + 1); r.len() == len(r.pages)*pageSeats {
		r.pages = append(r.pages, &page{})
	}
	p, i := r.locate(co.seat)
	r.chunks.WillChange(p)
	if int(i) == len(p.seats) {
		p.seats = append(p.seats, nil)
	}
	p.seats[i] = co
	r.sweep.oldest = min(r.sweep.oldest, now)
	r.index(co)
	if r.tracer != nil {
		r.tracer.Enrolled(co.name)
	}
	return co
}

func (r *roster) index(co *consumer) {
	if r.byName == nil {
		r.byName = map[string]*consumer{}
	}
	r.byName[co.name], r.inOrder = co, nil
}

// remove deletes a consumer that has nothing pending.
func (r *roster) remove(co *consumer) {
	p, i := r.locate(co.seat)
	r.chunks.WillChange(p)
	p.seats[i] = nil
	r.vacant, r.inOrder = append(r.vacant, co.seat), nil
	delete(r.byName, co.name)
	if r.tracer != nil {
		r.tracer.Dismissed(co.name)
	}
}

// enrol returns the consumer with a name, which it creates if need be.
func (g *group) enrol(c *keyspace.Call, key, name []byte) (co *consumer, created bool) {
	if co = g.consumers.find(name); co != nil {
		return co, false
	}
	streams.Announce(c, key, "xgroup-createconsumer")
	return g.consumers.add(name, c.Now()), true
}

// dismiss deletes a consumer that has nothing pending.
func (g *group) dismiss(c *keyspace.Call, key []byte, co *consumer) {
	g.consumers.remove(co)
	streams.Announce(c, key, "xgroup-delconsumer")
}

// see notes that a consumer is there, and leaves it ready to be changed.
func (g *group) see(c *keyspace.Call, co *consumer) {
	if g.consumers.edit(co.seat); co.seen != c.Now() {
		co.seen = c.Now()
		c.ChangedQuietly()
	}
}
