package hashes

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

func hset(c *keyspace.Call) error {
	added, err := setPairs(c, "hset")
	if err == nil {
		c.Reply.Int(added)
	}
	return err
}

func hmset(c *keyspace.Call) error {
	_, err := setPairs(c, "hmset")
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func setPairs(c *keyspace.Call, commandName string) (added int, err error) {
	if len(c.Args)%2 != 0 {
		return 0, command.ErrArity(commandName)
	}
	f := pairs(c.Args[2:])
	h, err := edit(c, c.Args[1], f)
	if err != nil {
		return 0, err
	}
	for i, name := range h.Index().Expected(f.words, f.width) {
		if h.Put(name, f.words[i+1], 0) {
			added++
		}
	}
	changed(c, &h, "hset", f.subkeys(c))
	return added, nil
}

func hsetnx(c *keyspace.Call) error {
	f := pairs(c.Args[2:])
	h, err := edit(c, c.Args[1], f)
	if err != nil {
		return err
	}
	missing := !h.Has(c.Args[2])
	if missing {
		h.Put(c.Args[2], c.Args[3], 0)
		changed(c, &h, "hset", f.subkeys(c))
	}
	c.Reply.Flag(missing)
	return nil
}

func hdel(c *keyspace.Call) error {
	h, err := edit(c, c.Args[1], names(c.Args[2:]))
	if err != nil {
		return err
	}
	deleted := c.Subkeys()
	for _, name := range h.Index().Expected(c.Args[2:], 1) {
		if h.Delete(name) {
			deleted.Add(name)
		}
	}
	changed(c, &h, "hdel", deleted)
	c.Reply.Int(deleted.Len())
	return nil
}

func hgetdel(c *keyspace.Call) error {
	h, f, err := openFields(c, edit)
	if err != nil {
		return err
	}
	deleted := c.Subkeys()
	c.Reply.Array(f.len())
	for name := range f.all {
		if _, found := replyValue(c, &h, name); found {
			h.Delete(name)
			deleted.Add(name)
		}
	}
	changed(c, &h, "hdel", deleted)
	return nil
}
