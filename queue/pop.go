package queue

import (
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// pop is LPOP and RPOP.
func (at end) pop(c *keyspace.Call) (err error) {
	if len(c.Args) > 3 {
		return command.ErrArity(at.popEvent())
	}
	counted, count := len(c.Args) == 3, int64(1)
	if counted {
		if count, err = command.IntAtLeast(c.Args[2], 0, command.ErrNotPositive); err != nil {
			return err
		}
	}
	key := c.Args[1]
	l, err := editReady(c, key)
	switch {
	case err != nil:
		return err
	case l == nil && counted:
		c.Reply.NullArray()
	case l == nil:
		c.Reply.Null()
	case counted:
		at.popMany(c, key, l, count)
	default:
		at.popOne(c, key, l)
	}
	return nil
}

// blockingPop is BLPOP and BRPOP.
func (at end) blockingPop(c *keyspace.Call) error {
	keys := c.Args[1 : len(c.Args)-1]
	timeout, err := command.Seconds(c.Args[len(c.Args)-1], c.Now())
	if err != nil {
		return err
	}
	key, l, err := firstList(c, keys)
	if err != nil {
		return err
	}
	if l == nil {
		return waitForList(c, keys, timeout)
	}
	c.Reply.Array(2)
	c.Reply.Bulk(key)
	at.popOne(c, key, l)
	return nil
}

var multiPop = keyspace.MultiPop[end]{Kind: keyspace.List, ParseEnd: parseEnd, Try: tryMultiPop}

func tryMultiPop(c *keyspace.Call, m command.MultiPop[end]) (popped bool, err error) {
	key, l, err := firstList(c, m.Keys)
	if l == nil {
		return false, err
	}
	c.Reply.Array(2)
	c.Reply.Bulk(key)
	m.End.popMany(c, key, l, m.Count)
	return true, nil
}

// firstList returns the first of the keys that has an element, with its list.
func firstList(c *keyspace.Call, keys [][]byte) ([]byte, *list, error) {
	for _, key := range keys {
		if l, err := editReady(c, key); l != nil || err != nil {
			return key, l, err
		}
	}
	return nil, nil, nil
}

func waitForList(c *keyspace.Call, keys [][]byte, timeout time.Duration) error {
	return c.Block(keyspace.Wait{Keys: keys, Kind: keyspace.List, Timeout: timeout})
}

func (at end) popOne(c *keyspace.Call, key []byte, l *list) {
	c.Reply.Bulk(l.peek(at))
	l.cut(at, 1)
	c.CountOut(1)
	l.changed(c, key, at.popEvent())
}

func (at end) popMany(c *keyspace.Call, key []byte, l *list, limit int64) {
	count := int(min(limit, int64(l.Len())))
	c.Reply.Array(count)
	if count == 0 {
		return
	}
	cursor, step := l.inward(at)
	for range count {
		c.Reply.Bulk(cursor.Element())
		cursor.Move(step)
	}
	l.cut(at, count)
	c.CountOut(count)
	l.changed(c, key, at.popEvent())
}

func (at end) popEvent() string { return pick(at, "lpop", "rpop") }
