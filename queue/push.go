package queue

import "example.org/broker/keyspace"

// push is LPUSH and RPUSH.
func (at end) push(c *keyspace.Call) error {
	l, err := keyspace.Edit[*list](c, c.Args[1])
	if err != nil {
		return err
	}
	return at.pushArgs(c, l)
}

// pushIfExists is LPUSHX and RPUSHX.
func (at end) pushIfExists(c *keyspace.Call) error {
	l, err := keyspace.Edit[*list](c, c.Args[1])
	switch {
	case err != nil:
		return err
	case l == nil:
		c.Reply.Int(0)
		return nil
	}
	return at.pushArgs(c, l)
}

// pushArgs pushes all the elements or none. l is nil for a new key.
func (at end) pushArgs(c *keyspace.Call, l *list) error {
	key, elements := c.Args[1], c.Args[2:]
	if err := l.admit(c, key, len(elements)); err != nil {
		return err
	}
	if l == nil {
		l = create(c, key)
	}
	for _, element := range elements {
		l.push(at, element)
	}
	l.changed(c, key, at.pushEvent())
	c.CountIn(len(elements))
	c.Reply.Int(l.Len())
	return nil
}

func (at end) pushEvent() string { return pick(at, "lpush", "rpush") }
