package queue

import "example.org/broker/keyspace"

// push is LPUSH and RPUSH.
func (at end) push(c *keyspace.Call) error {
	l, err := keyspace.Edit[*list](c, c.Args[1])
	if err != nil {
		return err
	}
	if l == nil {
		l = create(c, c.Args[1])
	}
	at.pushArgs(c, l)
	return nil
}

// pushIfExists is LPUSHX and RPUSHX.
func (at end) pushIfExists(c *keyspace.Call) error {
	l, err := keyspace.Edit[*list](c, c.Args[1])
	switch {
	case err != nil:
		return err
	case l == nil:
		c.Reply.Int(0)
	default:
		at.pushArgs(c, l)
	}
	return nil
}

func (at end) pushArgs(c *keyspace.Call, l *list) {
	for _, element := range c.Args[2:] {
		l.push(at, element)
	}
	l.changed(c, c.Args[1], at.pushEvent())
	c.Reply.Int(l.Len())
}

func (at end) pushEvent() string { return pick(at, "lpush", "rpush") }
