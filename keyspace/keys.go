package keyspace

import (
	"bytes"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
)

const errSameObject command.Error = "ERR source and destination objects are the same"

func del(c *Call) error {
	deleted := 0
	for _, key := range c.Args[1:] {
		if _, found := c.DB.Peek(key); found {
			c.Remove(key)
			deleted++
		}
	}
	c.Reply.Int(deleted)
	return nil
}

func exists(c *Call) error { return countKeys(c, c.DB.Inspect) }

func touch(c *Call) error {
	c.DB.keyspace.noTouch = false
	return countKeys(c, c.DB.Read)
}

func countKeys(c *Call, lookUp func([]byte) (Entry, bool)) error {
	count := 0
	for _, key := range c.Args[1:] {
		if _, found := lookUp(key); found {
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}

func randomKey(c *Call) error {
	const pausedTries = 1000 // overdue keys then stay, and there may be no others
	for tries := 0; c.DB.Len() > 0 && (!c.DB.keyspace.Paused || tries < pausedTries); tries++ {
		key, entry := c.DB.table.Random()
		if !c.DB.Passed(entry.Deadline) {
			c.Reply.Bulk(key)
			return nil
		}
		c.DB.expire(key)
	}
	c.Reply.Null()
	return nil
}

func typeOf(c *Call) error {
	if entry, found := c.DB.Inspect(c.Args[1]); found {
		c.Reply.Status(c.TypeOf(entry.Kind).Name)
	} else {
		c.Reply.Status("none")
	}
	return nil
}

func rename(c *Call) error {
	if _, err := renameKey(c, true); err != nil {
		return err
	}
	c.Reply.OK()
	return nil
}

func renameNX(c *Call) error {
	renamed, err := renameKey(c, false)
	if err != nil {
		return err
	}
	c.Reply.Flag(renamed)
	return nil
}

func renameKey(c *Call, replace bool) (bool, error) {
	from, to := c.Args[1], c.Args[2]
	entry, found := c.DB.Peek(from)
	if !found {
		return false, command.ErrNoSuchKey
	}
	old, taken := c.DB.Peek(to)
	if bytes.Equal(from, to) || taken && !replace {
		return false, nil
	}
	if err := c.Admit(to, entry); err != nil {
		return false, err
	}
	c.DB.Delete(to)
	entry = c.DB.take(from)
	c.DB.Put(to, entry)
	c.Changed(from, config.EventGeneric, "rename_from")
	c.Changed(to, config.EventGeneric, "rename_to")
	if taken {
		c.Overwritten(to, old.Kind, entry.Kind)
	}
	return true, nil
}

func move(c *Call) error {
	target, err := c.DB.keyspace.ParseDB(c.Args[2])
	if err != nil {
		return err
	}
	if target == c.DB {
		return errSameObject
	}
	key := c.Args[1]
	_, movable := c.DB.Peek(key)
	if movable {
		_, taken := target.Peek(key)
		movable = !taken
	}
	if movable {
		target.Put(key, c.DB.take(key))
		c.Changed(key, config.EventGeneric, "move_from")
		c.changedIn(target, key, config.EventGeneric, "move_to")
	}
	c.Reply.Flag(movable)
	return nil
}
