package hashes

import (
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/internal/longdouble"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

func hincrby(c *keyspace.Call) error {
	amount, err := command.Int(c.Args[3])
	if err != nil {
		return err
	}
	f, name := pairs(c.Args[2:]), c.Args[2]
	h, err := edit(c, c.Args[1], f)
	if err != nil {
		return err
	}
	value, deadline, found := h.Get(name)
	n, ok := resp.ParseInt(value)
	if found && !ok {
		return command.Error("ERR hash value is not an integer")
	}
	sum := n + amount
	if (sum < n) != (amount < 0) {
		return command.Error("ERR increment or decrement would overflow")
	}
	var digits [20]byte
	h.Put(name, strconv.AppendInt(digits[:0], sum, 10), deadline)
	changed(c, &h, "hincrby", f.subkeys(c))
	c.Reply.Int64(sum)
	return nil
}

func hincrbyfloat(c *keyspace.Call) error {
	amount, ok := longdouble.Parse(c.Args[3])
	switch {
	case !ok:
		return command.Error("ERR value is not a valid float")
	case amount.IsInf():
		return command.Error("ERR value is NaN or Infinity")
	}
	f, name := pairs(c.Args[2:]), c.Args[2]
	h, err := edit(c, c.Args[1], f)
	if err != nil {
		return err
	}
	value, deadline, found := h.Get(name)
	var sum longdouble.Float
	if found {
		if sum, ok = longdouble.Parse(value); !ok {
			return command.Error("ERR hash value is not a float")
		}
	}
	if sum = sum.Add(amount); sum.IsInf() {
		return command.Error("ERR increment would produce NaN or Infinity")
	}
	var digits [48]byte
	text := sum.Append(digits[:0])
	h.Put(name, text, deadline)
	changed(c, &h, "hincrbyfloat", f.subkeys(c))
	c.Reply.Bulk(text)
	return nil
}
