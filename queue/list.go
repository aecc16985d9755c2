// Package queue has the lists: the job queues of LPUSH and BRPOP, every other list command, and the
// commands that make a list reliable with leases, delays and dead letters.
//
// A list's elements are its ready jobs, and all that Redis's commands see. Its other jobs are set aside:
//
//	            ┌─────────────── QPUSH DELAY ──────────────┐
//	            │                                          ▼
//	── LPUSH ───┴─▶ ready ◀───────── when due ───────── delayed
//	                │   ▲                                  ▲
//	         QLEASE │   └──────────┬────── back-off ───────┘
//	                ▼              │
//	◀── QACK ───── leased ──── failed ──── MAX-DELIVERIES ──▶ dead-letter key
package queue

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage/chain"
)

// list is the value of a list key. Between commands it has an element, or something aside.
type list struct {
	chain.Chain
	aside *aside // nil for a plain list
	tally keyspace.Tally
	// tracer is set only during a command.
	tracer Tracer
}

func create(c *keyspace.Call, key []byte) *list {
	l := &list{Chain: chain.New(c.Chunks(), chain.Unordered), tally: c.DB.KeptTally(key, true)}
	c.DB.Put(key, keyspace.Entry{Kind: keyspace.List, Object: l})
	return l
}

// editReady looks up a list from which the command may take elements. It is nil if there are none.
func editReady(c *keyspace.Call, key []byte) (*list, error) {
	l, err := keyspace.Edit[*list](c, key)
	if l == nil || l.Len() == 0 {
		return nil, err
	}
	return l, nil
}

// changed reports an event, and deletes the key if it left nothing there.
func (l *list) changed(c *keyspace.Call, key []byte, event string) {
	c.Changed(key, config.EventList, event)
	if l.aside != nil || l.Len() == 0 {
		l.tidy(c, key)
	}
}

// tidy must follow any change that may leave the list, or a part of it, empty.
func (l *list) tidy(c *keyspace.Call, key []byte) {
	if l.aside != nil && l.aside.tidy(c.Chunks()) {
		l.aside = nil
	}
	if l.aside == nil && l.Len() == 0 {
		c.DB.KeepTally(key, l.tally)
		c.Remove(key)
	}
}

// jobs counts those in all states. l may be nil.
func (l *list) jobs() int {
	switch {
	case l == nil:
		return 0
	case l.aside == nil:
		return l.Len()
	}
	return l.Len() + l.aside.count().Jobs()
}

// admit returns an error if MAX-LEN has no room for more jobs. It counts those that are set aside too, so
// that they can always come back. l may be nil.
func (l *list) admit(c *keyspace.Call, key []byte, more int) error {
	return c.CheckLength(key, l.jobs()+more)
}

// end is one of a list's two ends.
type end bool

const (
	left  end = false
	right end = true
)

func parseEnd(arg []byte) (end, error) {
	switch {
	case command.Is(arg, "LEFT"):
		return left, nil
	case command.Is(arg, "RIGHT"):
		return right, nil
	}
	return left, command.ErrSyntax
}

// pick returns whichever of two things belongs to the end.
func pick[T any](at end, ifLeft, ifRight T) T {
	if at == left {
		return ifLeft
	}
	return ifRight
}

// insert puts a new job before position i.
func (l *list) insert(i int, element []byte) {
	if n := l.notes(); n != nil {
		n.insert(i, l.Len())
	}
	l.Insert(i, element)
	l.tally.Pushed++
}

// delete removes count elements from position i on.
func (l *list) delete(i, count int) {
	if n := l.notes(); n != nil {
		n.delete(i, count, l.Len())
	}
	l.Delete(i, count)
}

func (l *list) push(at end, element []byte) { l.insert(pick(at, 0, l.Len()), element) }

// peek returns the outermost element.
func (l *list) peek(at end) []byte { return l.At(pick(at, 0, l.Len()-1)) }

// cut deletes the count outermost elements.
func (l *list) cut(at end, count int) { l.delete(pick(at, 0, l.Len()-count), count) }

// inward returns a cursor at an end, and the step that leads away from it.
func (l *list) inward(from end) (at chain.Cursor, step int) {
	return l.Seek(pick(from, 0, l.Len()-1)), pick(from, 1, -1)
}

// position resolves an index that counts from the right if it is negative.
func (l *list) position(index int64) (int, bool) {
	if index < 0 {
		index += int64(l.Len())
	}
	return int(index), index >= 0 && index < int64(l.Len())
}
