package keyspace

import (
	"errors"
	"iter"
	"slices"
	"time"
)

// ErrBlocked is what a handler returns, through Call.Block, when it has nothing to answer yet.
var ErrBlocked = errors.New("blocked")

// Wait says what a blocked command waits for. When that may have come, the same handler runs again with
// the same Args, which the first run may rewrite. If it blocks again, it keeps its place and time-out,
// and only RetryAt counts. A time-out is answered with a null array.
type Wait struct {
	Keys    [][]byte
	Timeout time.Duration // 0 is for ever

	// Kind is the type of value that can end the wait. With OrLoss, so can the key's deletion, or a
	// value of another type.
	Kind   Kind
	OrLoss bool

	// Waiters with the same Line on a key compete for the same items, like the readers of one group.
	// They are tried in order of arrival, and only until one blocks again. Waiters that each have
	// their own condition set Everyone instead, and are all tried.
	Line     []byte
	Everyone bool

	// RetryAt, unless 0, is a Unix time in milliseconds at which the command runs again anyway.
	RetryAt int64
	// Yields says that the command waits for nothing but its next turn.
	Yields bool
}

// Block ends a handler that has nothing to answer yet. Where it cannot wait, it answers as after a
// time-out.
func (c *Call) Block(wait Wait) error {
	if !c.CanBlock {
		c.Reply.NullArray()
		return nil
	}
	c.Wait = wait
	return ErrBlocked
}

// Waiter is a blocked client's place in the lines of its keys.
type Waiter struct {
	// Retry runs the command again. If that ends the wait, it calls Leave and returns true.
	Retry  func() bool
	places []place
}

// place is an element of a line's doubly linked list.
type place struct {
	waiter     *Waiter
	line       *line
	prev, next *place
}

type line struct {
	key         *waitedKey
	name        string
	kind        Kind
	orLoss      bool
	everyone    bool
	first, last *place
}

type waitedKey struct {
	db    *DB
	key   string
	lines []*line
	count int // of the places in them
	ready bool
}

// Join puts the waiter at the end of the lines.
func (w *Waiter) Join(db *DB, wait *Wait) {
	w.places = slices.Grow(w.places[:0], len(wait.Keys)) // places must not move once they are linked
	for _, key := range wait.Keys {
		l := db.lineFor(key, wait)
		if l.last != nil && l.last.waiter == w {
			continue
		}
		w.places = append(w.places, place{waiter: w, line: l, prev: l.last})
		p := &w.places[len(w.places)-1]
		if l.last == nil {
			l.first = p
		} else {
			l.last.next = p
		}
		l.last = p
		l.key.count++
	}
}

func (db *DB) lineFor(key []byte, wait *Wait) *line {
	waited := db.waited[string(key)]
	if waited == nil {
		waited = &waitedKey{db: db, key: string(key)}
		db.waited[waited.key] = waited
	}
	for _, l := range waited.lines {
		if l.kind == wait.Kind && l.orLoss == wait.OrLoss && l.everyone == wait.Everyone && l.name == string(wait.Line) {
			return l
		}
	}
	l := &line{key: waited, name: string(wait.Line), kind: wait.Kind, orLoss: wait.OrLoss, everyone: wait.Everyone}
	waited.lines = append(waited.lines, l)
	return l
}

// Leave takes the waiter out of its lines.
func (w *Waiter) Leave() {
	for i := range w.places {
		p := &w.places[i]
		l := p.line
		l.key.count--
		if p.prev == nil {
			l.first = p.next
		} else {
			p.prev.next = p.next
		}
		if p.next == nil {
			l.last = p.prev
		} else {
			p.next.prev = p.prev
		}
		if l.first == nil {
			l.key.remove(l)
		}
	}
	clear(w.places)
	w.places = w.places[:0]
}

func (k *waitedKey) remove(empty *line) {
	i := slices.Index(k.lines, empty)
	if k.lines = slices.Delete(k.lines, i, i+1); len(k.lines) == 0 {
		delete(k.db.waited, k.key)
	}
}

// Wake has the clients that wait for a key tried again, after the present command or transaction.
// Call.Changed does so by itself.
func (db *DB) Wake(key []byte) {
	if len(db.waited) > 0 {
		if waited := db.waited[string(key)]; waited != nil {
			waited.markReady()
		}
	}
}

func (k *waitedKey) markReady() {
	if !k.ready {
		k.ready = true
		k.db.keyspace.ready = append(k.db.keyspace.ready, k)
	}
}

// Waiting is the number of clients that wait for a key.
func (db *DB) Waiting(key []byte) int {
	if waited := db.waited[string(key)]; waited != nil {
		return waited.count
	}
	return 0
}

func (db *DB) drained(entry Entry) bool {
	drained := db.keyspace.types[entry.Kind].Drained
	return drained != nil && drained(entry.Object)
}

// WaitedKeys counts the keys for which some client waits, and those of them whose loss would end a wait.
func (ks *Keyspace) WaitedKeys() (all, orLoss int) {
	for i := range ks.dbs {
		for _, waited := range ks.dbs[i].waited {
			if all++; slices.ContainsFunc(waited.lines, func(l *line) bool { return l.orLoss }) {
				orLoss++
			}
		}
	}
	return all, orLoss
}

// ServeWaiters retries the clients whose keys changed, and those that they wake in turn. It also appends
// the notifications that were captured, and so must come between any change and its commit.
func (ks *Keyspace) ServeWaiters() {
	ks.appendCaptured()
	for i := 0; i < len(ks.ready); i++ {
		waited := ks.ready[i]
		waited.ready, ks.ready[i] = false, nil
		ks.served = append(ks.served[:0], waited.key...)
		var few [4]*line
		for _, l := range append(few[:0], waited.lines...) {
			l.serve(ks.served)
		}
		ks.appendCaptured()
	}
	ks.ready = ks.ready[:0]
}

func (l *line) serve(key []byte) {
	for p := l.first; p != nil; {
		if !l.orLoss {
			if entry, found := l.key.db.Peek(key); !found || entry.Kind != l.kind || l.key.db.drained(entry) {
				return
			}
		}
		next := p.next
		if !p.waiter.Retry() && !l.everyone {
			return
		}
		p = next
	}
}

// WaitedFor yields the keys, of any database, at which clients wait for a value of this kind. Commands
// may run between two keys.
func (ks *Keyspace) WaitedFor(kind Kind) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range ks.dbs {
			for key, waited := range ks.dbs[i].waited {
				if slices.ContainsFunc(waited.lines, func(l *line) bool { return l.kind == kind }) && !yield(key) {
					return
				}
			}
		}
	}
}
