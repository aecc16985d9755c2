package strings

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

// reply writes a whole string, or null for a missing key.
func reply(c *keyspace.Call, v *flat.Value) {
	if v.Found {
		v.Reply(c.Reply, 0, v.Len())
	} else {
		c.Reply.Null()
	}
}

func get(c *keyspace.Call) error {
	v, err := Read(c, c.Args[1])
	if err == nil {
		reply(c, &v)
	}
	return err
}

func mGet(c *keyspace.Call) error {
	c.Reply.Array(len(c.Args) - 1)
	for _, key := range c.DB.Expected(c.Args[1:], 1) {
		if v, err := Read(c, key); err == nil {
			reply(c, &v)
		} else {
			c.Reply.Null()
		}
	}
	return nil
}

func getDel(c *keyspace.Call) error {
	v, err := Read(c, c.Args[1])
	if err != nil {
		return err
	}
	reply(c, &v)
	if v.Found {
		c.Remove(c.Args[1])
	}
	return nil
}

func getEx(c *keyspace.Call) error {
	var o options
	if err := o.parse(c.Args[2:], acceptsPersist); err != nil {
		return err
	}
	key := c.Args[1]
	ref := c.DB.ReadRef(key)
	entry, found := ref.Entry()
	v, err := flat.At(keyspace.String, ref)
	if found && err == nil {
		entry.Deadline, err = o.expiry.deadline(c)
	}
	if err != nil {
		return err
	}

	reply(c, &v)
	switch {
	case elapsed(c, entry.Deadline):
		c.Remove(key)
	case entry.Deadline != 0:
		c.DB.Put(key, entry)
		c.Changed(key, config.EventGeneric, "expire")
	case o.expiry.persist && v.Deadline != 0:
		c.DB.Put(key, entry)
		c.Changed(key, config.EventGeneric, "persist")
	}
	return nil
}
