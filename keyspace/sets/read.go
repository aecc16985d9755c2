package sets

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

func scard(c *keyspace.Call) error {
	s, err := read(c, c.Args[1])
	if err == nil {
		c.Reply.Int(s.Len())
	}
	return err
}

func sismember(c *keyspace.Call) error {
	s, err := read(c, c.Args[1])
	if err == nil {
		c.Reply.Flag(s.Has(c.Args[2]))
	}
	return err
}

func smismember(c *keyspace.Call) error {
	s, err := read(c, c.Args[1])
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, member := range s.Index().Expected(c.Args[2:], 1) {
		c.Reply.Flag(s.Has(member))
	}
	return nil
}

func smembers(c *keyspace.Call) error {
	s, err := read(c, c.Args[1])
	if err == nil {
		replyMembers(c, &s)
	}
	return err
}

func sscan(c *keyspace.Call) error { return dictionary.ServeScan(c, keyspace.Set) }

func srandmember(c *keyspace.Call) error {
	if len(c.Args) > 2 {
		return drawMembers(c)
	}
	s, err := read(c, c.Args[1])
	if err == nil {
		s.ReplyRandom(c.Reply)
	}
	return err
}

func drawMembers(c *keyspace.Call) error {
	if len(c.Args) > 3 {
		return command.ErrSyntax
	}
	draw, err := dictionary.ParseDraw(c.Args[2])
	if err != nil {
		return err
	}
	s, err := read(c, c.Args[1])
	if err != nil {
		return err
	}
	size, err := draw.Size(s.Len())
	if err != nil {
		return err
	}
	c.Reply.Array(size)
	s.Draw(draw, func(item keyspace.Item) bool {
		c.Reply.Bulk(item.Member)
		return !c.Reply.Overflowed()
	})
	return nil
}
