package hashes

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

func hget(c *keyspace.Call) error {
	h, err := read(c, c.Args[1], names(c.Args[2:]))
	if err == nil {
		replyValue(c, &h, c.Args[2])
	}
	return err
}

func hmget(c *keyspace.Call) error {
	h, err := read(c, c.Args[1], names(c.Args[2:]))
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, name := range h.Index().Expected(c.Args[2:], 1) {
		replyValue(c, &h, name)
	}
	return nil
}

func hexists(c *keyspace.Call) error {
	h, err := read(c, c.Args[1], names(c.Args[2:]))
	if err == nil {
		c.Reply.Flag(h.Has(c.Args[2]))
	}
	return err
}

func hstrlen(c *keyspace.Call) error {
	h, err := read(c, c.Args[1], names(c.Args[2:]))
	if err == nil {
		value, _, _ := h.Get(c.Args[2])
		c.Reply.Int(len(value))
	}
	return err
}

func hlen(c *keyspace.Call) error {
	h, err := dictionary.Read(c, keyspace.Hash, c.Args[1])
	if err == nil {
		c.Reply.Int(h.Len())
	}
	return err
}

// columns says which parts of the fields a reply has.
type columns struct{ names, values bool }

var (
	onlyNames      = columns{names: true}
	onlyValues     = columns{values: true}
	namesAndValues = columns{names: true, values: true}
)

func (show columns) reply(c *keyspace.Call, field keyspace.Item) {
	if show.names {
		c.Reply.Bulk(field.Member)
	}
	if show.values {
		c.Reply.Bulk(field.Value)
	}
}

// list is HKEYS, HVALS and HGETALL.
func (show columns) list(c *keyspace.Call) error {
	h, err := dictionary.Read(c, keyspace.Hash, c.Args[1])
	if err != nil {
		return err
	}
	count := h.Len()
	if c.DB.Passed(h.Due()) {
		for field := range h.All {
			if c.DB.Passed(field.Deadline) {
				count--
			}
		}
	}
	if show == namesAndValues {
		c.Reply.Map(count)
	} else {
		c.Reply.Array(count)
	}
	for field := range h.All {
		if !c.DB.Passed(field.Deadline) {
			show.reply(c, field)
		}
	}
	return nil
}

func hscan(c *keyspace.Call) error { return dictionary.ServeScan(c, keyspace.Hash) }

func hrandfield(c *keyspace.Call) error {
	draw, show, err := parseDraw(c.Args[2:])
	if err != nil {
		return err
	}
	key := c.Args[1]
	h, err := dictionary.Read(c, keyspace.Hash, key)
	if err != nil {
		return err
	}
	expireAll(c, key, &h)
	if len(c.Args) == 2 {
		h.ReplyRandom(c.Reply)
		return nil
	}
	size, err := draw.Size(h.Len())
	if err != nil {
		return err
	}
	nested := show.values && c.Reply.RESP3
	if show.values && !nested {
		size *= 2
	}
	c.Reply.Array(size)
	h.Draw(draw, func(field keyspace.Item) bool {
		if nested {
			c.Reply.Array(2)
		}
		show.reply(c, field)
		return !c.Reply.Overflowed()
	})
	return nil
}

// parseDraw reads "[count [WITHVALUES]]".
func parseDraw(args [][]byte) (draw dictionary.Draw, show columns, err error) {
	show = onlyNames
	if len(args) > 0 {
		draw, show.values, err = dictionary.ParseDrawWith(args, "WITHVALUES")
	}
	return draw, show, err
}
