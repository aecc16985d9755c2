package strings

import (
	"math"
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/longdouble"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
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
	v, err := Peek(c, key)
	if err != nil {
		return err
	}
	n, err := Int(&v)
	if err != nil {
		return err
	}
	sum := n + amount
	if (sum < n) != (amount < 0) {
		return command.Error("ERR increment or decrement would overflow")
	}
	Put(c, key, strconv.AppendInt(c.Scratch(), sum, 10), v.Deadline)
	c.Changed(key, config.EventString, "incrby")
	c.Reply.Int64(sum)
	return nil
}

const errNotFloat command.Error = "ERR value is not a valid float"

// float returns the number in a string, or 0 for a missing key.
func float(v *flat.Value) (f longdouble.Float, err error) {
	ok := !v.Found
	if v.Len() <= longdouble.MaxText && v.Found {
		f, ok = longdouble.Parse(v.Bytes())
	}
	if !ok {
		return f, errNotFloat
	}
	return f, nil
}

func incrByFloat(c *keyspace.Call) error {
	key := c.Args[1]
	v, err := Peek(c, key)
	if err != nil {
		return err
	}
	f, err := float(&v)
	amount, ok := longdouble.Parse(c.Args[2])
	if err != nil || !ok {
		return errNotFloat
	}
	sum := f.Add(amount)
	if sum.IsInf() {
		return command.Error("ERR increment would produce NaN or Infinity")
	}
	text := sum.Append(c.Scratch())
	Put(c, key, text, v.Deadline)
	c.Changed(key, config.EventString, "incrbyfloat")
	c.Reply.Bulk(text)
	return nil
}
