package strings

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

func set(c *keyspace.Call) error {
	if len(c.Args) == 3 {
		overwrite(c, c.Args[1], c.Args[2], 0)
		c.Reply.OK()
		return nil
	}
	var o options
	if err := o.parse(c.Args[3:], acceptedBySet); err != nil {
		return err
	}
	return o.set(c, c.Args[2])
}

func setEx(c *keyspace.Call) error {
	o := options{expiry: expiry{form: keyspace.EX, amount: c.Args[2]}}
	return o.set(c, c.Args[3])
}

func pSetEx(c *keyspace.Call) error {
	o := options{expiry: expiry{form: keyspace.PX, amount: c.Args[2]}}
	return o.set(c, c.Args[3])
}

func getSet(c *keyspace.Call) error {
	o := options{get: true}
	return o.set(c, c.Args[2])
}

func (o *options) set(c *keyspace.Call, contents []byte) error {
	deadline, err := o.expiry.deadline(c)
	if err != nil {
		return err
	}
	key := c.Args[1]
	var old flat.Value
	switch {
	case o.get:
		old, err = Read(c, key)
	case o.nx || o.xx || o.comparison.test != nil || o.expiry.keep || elapsed(c, deadline):
		old, err = Peek(c, key)
	}
	if err != nil && (o.get || o.comparison.test != nil) {
		return err
	}
	allowed := !o.forbid(old.Found)
	if allowed && o.comparison.test != nil {
		if allowed, err = o.comparison.holds(&old); err != nil {
			return err
		}
	}

	// The reply comes first, while the old value is still there.
	switch {
	case o.get:
		reply(c, &old)
	case allowed:
		c.Reply.OK()
	default:
		c.Reply.Null()
	}
	switch {
	case !allowed:
	case o.expiry.keep:
		overwrite(c, key, contents, old.Deadline)
	case deadline == 0:
		overwrite(c, key, contents, 0)
	case !elapsed(c, deadline):
		overwrite(c, key, contents, deadline)
		c.DB.Notify(key, config.EventGeneric, "expire")
	case old.Found:
		c.Remove(key)
	}
	return nil
}

func overwrite(c *keyspace.Call, key, contents []byte, deadline int64) {
	c.DB.Overwrite(key, flat.NewEntry(c.Chunks(), keyspace.String, contents, deadline))
	c.Changed(key, config.EventString, "set")
}

func mSet(c *keyspace.Call) error {
	if len(c.Args)%2 == 0 {
		return command.ErrArity("mset")
	}
	var o options
	o.setAll(c, c.Args[1:], 0)
	c.Reply.OK()
	return nil
}

// mSetNX is also SETNX.
func mSetNX(c *keyspace.Call) error {
	if len(c.Args)%2 == 0 {
		return command.ErrArity("msetnx")
	}
	o := options{nx: true}
	c.Reply.Flag(o.setAll(c, c.Args[1:], 0))
	return nil
}

func mSetEx(c *keyspace.Call) error {
	count, err := command.Int(c.Args[1])
	words := c.Args[2:]
	switch {
	case err != nil || count < 1 || count > math.MaxInt32:
		return command.Error("ERR invalid numkeys value")
	case count > int64(len(words)/2):
		return command.Error("ERR wrong number of key-value pairs")
	}
	var o options
	if err := o.parse(words[2*count:], acceptsExistence|acceptsKeepTTL); err != nil {
		return err
	}
	deadline, err := o.expiry.deadline(c)
	if err != nil {
		return err
	}
	c.Reply.Flag(o.setAll(c, words[:2*count], deadline))
	return nil
}

// setAll writes every pair of key and contents, or reports false and writes none. Unlike SET it writes a
// key whose deadline has come, which then expires.
func (o *options) setAll(c *keyspace.Call, pairs [][]byte, deadline int64) bool {
	if o.nx || o.xx {
		for _, key := range c.DB.Expected(pairs, 2) {
			if o.forbid(c.DB.PeekRef(key).Found()) {
				return false
			}
		}
	}
	for i, key := range c.DB.Expected(pairs, 2) {
		entry := flat.NewEntry(c.Chunks(), keyspace.String, pairs[i+1], deadline)
		if o.expiry.keep {
			entry.Deadline = c.DB.PeekRef(key).Deadline()
		}
		c.DB.Overwrite(key, entry)
		if deadline != 0 {
			c.DB.Notify(key, config.EventGeneric, "expire")
		}
		c.Changed(key, config.EventString, "set")
	}
	return true
}
