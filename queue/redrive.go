package queue

import (
	"bytes"
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// One QREDRIVE sends back defaultRedrive letters unless it has a COUNT, and never more than maxRedrive.
// It is recorded with the COUNT that it sent, so maxRedrive can never be lowered.
const (
	defaultRedrive = 1000
	maxRedrive     = 5000
)

func qredrive(c *keyspace.Call) error {
	limit, err := parseCount(c.Args[2:], defaultRedrive)
	if err != nil {
		return err
	}
	key := c.Args[1]
	deadKey := c.Policy(key).DeadLetterKey(key)
	if c.Authorize != nil {
		if err := c.Authorize(deadKey, true); err != nil {
			return err
		}
	}
	entry, found := c.DB.Peek(key)
	if !found {
		entry, found = c.DB.Peek(deadKey)
	}
	sent := 0
	if found {
		redrive := c.TypeOf(entry.Kind).Redrive
		if redrive == nil {
			return command.ErrWrongType
		}
		if sent, err = redrive(c, key, int(min(limit, maxRedrive))); err != nil {
			return err
		}
	}
	c.Reply.Int(sent)
	return nil
}

// redrive pushes dead letters as new jobs, the oldest first: those in the dead-letter key, and then those
// that never got there.
func redrive(c *keyspace.Call, key []byte, limit int) (sent int, err error) {
	l, err := keyspace.Edit[*list](c, key)
	if err != nil {
		return 0, err
	}
	p := c.Policy(key)
	room := limit
	if p.MaxLen != 0 {
		room = int(min(max(p.MaxLen-int64(l.jobs()), 0), int64(limit)))
	}
	deadKey := p.DeadLetterKey(key)
	dead, _ := editReady(c, deadKey) // one of another type has none of the letters
	found := dead.findLetters(c, key, max(room, 1))
	stuck := !found.cutShort && l != nil && l.aside != nil && l.aside.dead != nil
	switch {
	case stuck && room == 0: // those count already
		found = letters{}
	case stuck:
	case len(found.positions) == 0 && found.cutShort:
		return 0, c.Yield(key)
	case len(found.positions) == 0:
		return 0, nil
	case room == 0:
		return 0, l.admit(c, key, 1)
	}

	c.ChangedQuietly()
	if l == nil {
		l = create(c, key)
	}
	for _, element := range found.elements {
		l.push(left, element)
	}
	for sent = len(found.elements); stuck && sent < limit && l.aside.dead.Len() > 0 && !found.enough(c); sent++ {
		element := parseJob(l.aside.dead.Pop().Body).element
		l.push(left, element)
		found.bytes += len(element)
	}
	l.changed(c, key, left.pushEvent())
	if len(found.positions) > 0 {
		dead.deleteAll(found.positions)
		dead.notes().setPassed(key, found.passed)
		dead.changed(c, deadKey, right.popEvent())
	}
	c.Record(c.Args[0], key, []byte("COUNT"), strconv.AppendInt(nil, int64(sent), 10))
	return sent, nil
}

// letters are some of a key's dead letters, from the right of the list that has them.
type letters struct {
	positions []int
	elements  [][]byte
	bytes     int
	passed    int  // elements of other keys, which are all that is right of the last position besides these
	cutShort  bool // there may be more, even within the limit
}

// enough is false in a replay, which goes by its COUNT alone.
func (found *letters) enough(c *keyspace.Call) bool {
	return found.bytes >= keyspace.RedriveBytes && !c.Replaying()
}

// findLetters returns up to limit elements, passing over those that are known to be from other keys. l may be nil.
func (l *list) findLetters(c *keyspace.Call, source []byte, limit int) (found letters) {
	if l == nil {
		return found
	}
	found.passed = l.notes().passedFor(source)
	for i, looks := l.Len()-1-found.passed, 0; i >= 0 && len(found.positions) < limit; i-- {
		mustGoOn := c.Replaying() || !c.CanBlock && len(found.positions) == 0
		if found.cutShort = found.enough(c) || looks >= keyspace.RedriveLooks && !mustGoOn; found.cutShort {
			break
		}
		if origin := l.header(i).origin; origin != nil && !bytes.Equal(origin, source) {
			looks, found.passed = looks+1, found.passed+1
			continue
		}
		element := l.At(i)
		found.positions, found.elements, found.bytes = append(found.positions, i), append(found.elements, element), found.bytes+len(element)
	}
	if len(found.positions) == 0 {
		l.notes().setPassed(source, found.passed)
	}
	return found
}

// searches lets each of the keys that share a dead-letter list pass over the letters of the others only
// once. It is not stored, and no replay depends on it.
type searches struct {
	// passed has how many elements at the right end are not from a key, plus deleted at that time. Each
	// element that has left the list since may have been one of them.
	passed  map[string]int
	deleted int
}

// passedFor and setPassed may be called on nil.
func (n *notes) passedFor(source []byte) int {
	if n == nil {
		return 0
	}
	return max(n.passed[string(source)]-n.deleted, 0)
}

func (n *notes) setPassed(source []byte, count int) {
	const mostSources = 10_000
	if n == nil || count == 0 {
		return
	}
	if n.passed == nil || len(n.passed) > mostSources {
		n.passed = map[string]int{}
	}
	n.passed[string(source)] = count + n.deleted
}
