package strings

import (
	"slices"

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
	const together = 64 // so few that the first is still in the processor's cache when its turn comes
	c.Reply.Array(len(c.Args) - 1)
	for keys := range slices.Chunk(c.Args[1:], together) {
		if len(keys) > 1 && c.DB.WorthPrefetching() {
			c.DB.Prefetch(keys)
		}
		for _, key := range keys {
			if v, err := Read(c, key); err == nil {
				reply(c, &v)
			} else {
				c.Reply.Null()
			}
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
	entry, found := c.DB.Read(key)
	v, err := flat.Of(keyspace.String, entry, found)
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
