package strings

import (
	"math"
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

func incr(c *keyspace.Call) error { return add(c, 1) }

func decr(c *keyspace.Call) error { return add(c, -1) }

func incrBy(c *keyspace.Call) error {
	amount, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	return add(c, amount)
}

func decrBy(c *keyspace.Call) error {
	amount, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if amount == math.MinInt64 {
		return command.Error("ERR decrement would overflow")
	}
	return add(c, -amount)
}

func add(c *keyspace.Call, amount int64) error {
	key := c.Args[1]
	entry, found := c.DB.Peek(key)
	value, err := valueOf(entry)
	var n int64
	if found && err == nil {
		n, err = command.Int(value)
	}
	if err != nil {
		return err
	}
	sum := n + amount
	if (sum < n) != (amount < 0) {
		return command.Error("ERR increment or decrement would overflow")
	}
	c.DB.Put(key, newEntry(strconv.AppendInt(c.Scratch(), sum, 10), entry.Deadline))
	c.Changed(key, config.EventString, "incrby")
	c.Reply.Int64(sum)
	return nil
}
