package queue

import (
	"bytes"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// One QREDRIVE sends back defaultRedrive letters unless it has a COUNT, and never more than maxRedrive.
// It is replayed as it was given, so both are part of the stored format.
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
		if err := c.Authorize(deadKey); err != nil {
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
	deadKey := p.DeadLetterKey(key)
	dead, _ := editReady(c, deadKey) // one of another type has none of the letters
	letters := dead.lettersOf(key, limit)
	stuck := l != nil && l.aside != nil && l.aside.dead != nil
	if room := p.MaxLen - int64(l.jobs()); p.MaxLen != 0 && int64(len(letters)) > room {
		if letters = letters[:max(room, 0)]; len(letters) == 0 && !stuck {
			return 0, l.admit(c, key, 1)
		}
	}
	if len(letters) == 0 && !stuck {
		return 0, nil
	}

	c.ChangedQuietly()
	if l == nil {
		l = create(c, key)
	}
	for _, position := range letters {
		l.push(left, dead.At(position))
	}
	for sent = len(letters); stuck && sent < limit && l.aside.dead.Len() > 0; sent++ {
		l.push(left, parseJob(l.aside.dead.Pop().Body).element)
	}
	l.changed(c, key, left.pushEvent())
	if len(letters) > 0 {
		dead.deleteAll(letters)
		dead.changed(c, deadKey, right.popEvent())
	}
	return sent, nil
}

// lettersOf returns the descending positions of up to limit elements, passing over those that are known
// to be from other keys. l may be nil.
func (l *list) lettersOf(source []byte, limit int) (positions []int) {
	if l == nil {
		return nil
	}
	for i := l.Len() - 1; i >= 0 && len(positions) < limit; i-- {
		if origin := l.header(i).origin; origin == nil || bytes.Equal(origin, source) {
			positions = append(positions, i)
		}
	}
	return positions
}
