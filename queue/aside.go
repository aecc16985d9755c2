package queue

import (
	"iter"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
	"example.org/broker/storage/schedule"
)

// aside is what a list holds besides its elements. Between commands, each part is nil or has contents.
// Methods that only read may be called on a nil aside.
type aside struct {
	leases  *leases
	delayed *schedule.Schedule // of jobs with their headers
	dead    *schedule.Schedule // the same, by time of death: those that the dead-letter key could not take
	tokens  *tokens
	notes   *notes

	// nextBurial is when to see again whether the dead-letter key can take them. It is not stored.
	nextBurial int64
}

func (l *list) needAside() *aside {
	if l.aside == nil {
		l.aside = &aside{}
	}
	return l.aside
}

// setAside adds a job to a schedule, which may be nil so far.
func setAside(c *keyspace.Call, to **schedule.Schedule, due int64, id []byte, j job) {
	if *to == nil {
		*to = schedule.New(c.Chunks())
	}
	(*to).Add(due, id, j.appendHeader(c.Scratch()), j.element)
}

// tidy gives up the parts that are empty, and reports whether all are.
func (a *aside) tidy(chunks *storage.Chunks) bool {
	if a.leases != nil && a.leases.len() == 0 {
		dropAll(chunks, a.leases.chains)
		a.leases = nil
	}
	if a.notes != nil && a.notes.tidy() {
		dropAll(chunks, a.notes.chains)
		a.notes = nil
	}
	for _, s := range [...]**schedule.Schedule{&a.delayed, &a.dead} {
		if *s != nil && (*s).Len() == 0 {
			(*s).Drop(chunks)
			*s = nil
		}
	}
	return a.leases == nil && a.notes == nil && a.delayed == nil && a.dead == nil && a.tokens == nil
}

func (a *aside) count() keyspace.Aside {
	if a == nil {
		return keyspace.Aside{}
	}
	return keyspace.Aside{Leased: a.leases.len(), Delayed: a.delayed.Len(), Dead: a.dead.Len(), Tokens: a.tokens.len(), Noted: a.notes != nil}
}

func (a *aside) memory() (all, cold int) {
	const fixed, perChain = 48, emptySize
	if a == nil {
		return 0, 0
	}
	all = fixed + a.tokens.memory()
	count := func(c *chain.Chain) bool {
		all, cold = all+perChain+contentsSize(c), cold+contentsSize(c)
		return true
	}
	a.leases.chains(count)
	a.notes.chains(count)
	for _, s := range [...]*schedule.Schedule{a.delayed, a.dead} {
		size, onDisk := s.Memory()
		all, cold = all+size, cold+onDisk
	}
	return all, cold
}

func (a *aside) clone(chunks *storage.Chunks) *aside {
	if a == nil {
		return nil
	}
	clone := &aside{leases: a.leases.clone(), delayed: a.delayed.Clone(), dead: a.dead.Clone(), tokens: a.tokens.clone(chunks)}
	if a.notes != nil {
		clone.notes = &notes{left: a.notes.left.Clone(), right: a.notes.right.Clone()}
	}
	return clone
}

// encode writes:
//
//	delayed, dead, has leases, [leases], has tokens, [tokens], has notes, [left margin, right margin]
func (a *aside) encode(e *storage.Encoder) {
	a.delayed.Encode(e)
	a.dead.Encode(e)
	if e.Bool(a.leases != nil); a.leases != nil {
		a.leases.encode(e)
	}
	if e.Bool(a.tokens != nil); a.tokens != nil {
		a.tokens.encode(e)
	}
	if e.Bool(a.notes != nil); a.notes != nil {
		a.notes.left.Encode(e)
		a.notes.right.Encode(e)
	}
}

func decodeAside(d *storage.Decoder) *aside {
	a := &aside{delayed: schedule.Decode(d), dead: schedule.Decode(d)}
	if d.Bool() {
		a.leases = decodeLeases(d)
	}
	if d.Bool() {
		a.tokens = decodeTokens(d)
	}
	if d.Bool() {
		a.notes = decodeNotes(d)
	}
	return a
}

func (a *aside) drop(chunks *storage.Chunks) {
	dropAll(chunks, a.leases.chains)
	dropAll(chunks, a.notes.chains)
	a.delayed.Drop(chunks)
	a.dead.Drop(chunks)
	if a.tokens != nil {
		a.tokens.table.Drop(chunks)
	}
}

func dropAll(chunks *storage.Chunks, chains iter.Seq[*chain.Chain]) {
	for c := range chains {
		c.Drop(chunks)
	}
}
