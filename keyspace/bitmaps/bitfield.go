package bitmaps

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
	"example.org/broker/keyspace/strings"
)

type action uint8

const (
	get action = iota
	set
	incrBy
)

// overflow is what becomes of a result that does not fit its field.
type overflow uint8

const (
	wrap overflow = iota
	saturate
	fail
)

// operation is one step of BITFIELD.
type operation struct {
	field
	action   action
	overflow overflow
	operand  int64
}

// parseOperations appends the command's operations. It also returns the length that their writes need,
// which is 0 if they only read.
func parseOperations(c *keyspace.Call, operations []operation) (_ []operation, size int, err error) {
	policy := wrap
	for words := c.Args[2:]; len(words) > 0; {
		op, used := operation{overflow: policy}, 4
		switch {
		case command.Is(words[0], "OVERFLOW") && len(words) >= 2:
			if policy, err = parseOverflow(words[1]); err != nil {
				return nil, 0, err
			}
			words = words[2:]
			continue
		case command.Is(words[0], "GET") && len(words) >= 3:
			op.action, used = get, 3
		case command.Is(words[0], "SET") && len(words) >= 4:
			op.action = set
		case command.Is(words[0], "INCRBY") && len(words) >= 4:
			op.action = incrBy
		default:
			return nil, 0, command.ErrSyntax
		}
		if op.field, err = parseField(c, words[1], words[2]); err == nil && op.action != get {
			op.operand, err = command.Int(words[3])
			size = max(size, op.end())
		}
		if err != nil {
			return nil, 0, err
		}
		operations, words = append(operations, op), words[used:]
	}
	return operations, size, nil
}

func parseOverflow(word []byte) (overflow, error) {
	for policy, name := range [...]string{wrap: "WRAP", saturate: "SAT", fail: "FAIL"} {
		if command.Is(word, name) {
			return overflow(policy), nil
		}
	}
	return 0, command.Error("ERR Invalid OVERFLOW type specified")
}

// result returns what a write makes of the field's old value, or false if it fails.
func (op *operation) result(old int64) (int64, bool) {
	n, upwards, overflowed := op.operand, op.operand > 0, false
	if op.action == incrBy {
		n += old
		overflowed = (n < old) != (op.operand < 0)
	} else if !op.signed {
		upwards = true // as in Redis, a negative value counts as a huge one
	}
	least, most := op.limits()
	switch fits := !overflowed && least <= n && n <= most; {
	case fits || op.overflow == wrap:
		return op.wrap(n), true
	case upwards:
		return most, op.overflow == saturate
	default:
		return least, op.overflow == saturate
	}
}

func bitField(c *keyspace.Call) error { return runOperations(c, true) }

func bitFieldRO(c *keyspace.Call) error { return runOperations(c, false) }

func runOperations(c *keyspace.Call, mayWrite bool) error {
	var few [8]operation
	operations, size, err := parseOperations(c, few[:0])
	key := c.Args[1]
	var e flat.Editor
	switch {
	case err != nil:
	case size == 0:
		e.Value, err = strings.Read(c, key)
	case mayWrite:
		e, err = strings.Edit(c, key)
	default:
		err = command.Error("ERR BITFIELD_RO only supports the GET subcommand")
	}
	if err != nil {
		return err
	}

	grew, changed := e.Grow(size), false
	c.Reply.Array(len(operations))
	for _, op := range operations {
		n := op.get(&e.Value)
		if op.action != get {
			result, ok := op.result(n)
			if !ok {
				c.Reply.Null()
				continue
			}
			if result != n {
				op.flip(&e, result^n)
			}
			changed = changed || grew || result != n
			if op.action == incrBy {
				n = result
			}
		}
		c.Reply.Int64(n)
	}
	if changed {
		c.Changed(key, config.EventString, "setbit")
	} else if grew {
		c.ChangedQuietly() // every write failed, and Redis then reports nothing
	}
	return nil
}

// bitFieldKeyFlags lets a client that may only read a key use BITFIELD's GET.
func bitFieldKeyFlags(words [][]byte) command.KeyFlags {
	for words = words[2:]; len(words) > 0; {
		switch {
		case command.Is(words[0], "GET") && len(words) >= 3:
			words = words[3:]
		case command.Is(words[0], "OVERFLOW") && len(words) >= 2:
			words = words[2:]
		default:
			return updating
		}
	}
	return reading
}
