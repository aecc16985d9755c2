package strings

import (
	"math"
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/longdouble"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

const errBounds command.Error = "ERR LBOUND can't be greater than UBOUND"

// increment is the options of INCREX.
type increment struct {
	hasAmount, isFloat bool
	byInt              int64
	byFloat            longdouble.Float

	lower, upper bound
	saturate     bool

	expiry       expiry
	onlyIfNoTTL  bool
	nextDeadline int64 // the one that was given, or 0
}

// bound is read only after all the options, when it is known which type of number it is.
type bound struct {
	given bool
	text  []byte
}

func incrEx(c *keyspace.Call) error {
	inc := increment{byInt: 1}
	if err := inc.parse(c.Args[2:]); err != nil {
		return err
	}
	if inc.isFloat {
		return inc.addFloat(c)
	}
	return inc.addInt(c)
}

func (inc *increment) parse(words [][]byte) error {
	for len(words) > 0 {
		word, used, valued, ok := words[0], 2, len(words) > 1, false
		switch {
		case command.Is(word, "SATURATE") && !inc.saturate:
			inc.saturate, used = true, 1
		case command.Is(word, "ENX") && !inc.onlyIfNoTTL && !inc.expiry.persist:
			inc.onlyIfNoTTL, used = true, 1
		case command.Is(word, "PERSIST") && !inc.onlyIfNoTTL && !inc.expiry.persist && !inc.expiry.timed():
			inc.expiry.persist, used = true, 1
		case command.Is(word, "BYINT") && valued && !inc.hasAmount:
			if inc.byInt, ok = resp.ParseInt(words[1]); !ok {
				return command.Error("ERR Increment is not an integer or out of range")
			}
			inc.hasAmount = true
		case command.Is(word, "BYFLOAT") && valued && !inc.hasAmount:
			if inc.byFloat, ok = longdouble.Parse(words[1]); !ok {
				return command.Error("ERR Increment is not a valid float")
			} else if inc.byFloat.IsInf() {
				return command.Error("ERR BYFLOAT increment cannot be Infinity")
			}
			inc.hasAmount, inc.isFloat = true, true
		case command.Is(word, "LBOUND") && valued && !inc.lower.given:
			inc.lower = bound{true, words[1]}
		case command.Is(word, "UBOUND") && valued && !inc.upper.given:
			inc.upper = bound{true, words[1]}
		case !inc.expiry.timed() && inc.expiry.take(words):
		default:
			return command.ErrSyntax
		}
		words = words[used:]
	}
	return nil
}

// bounds returns the bounds that were given, in place of least and most. A bad one "is not" what.
func bounds[N any](inc *increment, least, most N, parse func([]byte) (N, bool), what string) (_, _ N, err error) {
	lowerOK, upperOK := true, true
	if inc.lower.given {
		least, lowerOK = parse(inc.lower.text)
	}
	if inc.upper.given {
		most, upperOK = parse(inc.upper.text)
	}
	switch {
	case !lowerOK:
		err = command.Errorf("ERR LBOUND is not %s", what)
	case !upperOK:
		err = command.Errorf("ERR UBOUND is not %s", what)
	}
	return least, most, err
}

// lookUp checks the last of the options, and returns the counter.
func (inc *increment) lookUp(c *keyspace.Call) (v flat.Value, err error) {
	if inc.onlyIfNoTTL && !inc.expiry.timed() {
		return v, command.Error("ERR ENX flag requires an expiration")
	}
	if inc.nextDeadline, err = inc.expiry.deadline(c); err != nil {
		return v, err
	}
	return Peek(c, c.Args[1])
}

func (inc *increment) addInt(c *keyspace.Call) error {
	least, most, err := bounds(inc, math.MinInt64, math.MaxInt64, resp.ParseInt, "an integer or out of range")
	if err != nil {
		return err
	} else if least > most {
		return errBounds
	}
	v, err := inc.lookUp(c)
	if err != nil {
		return err
	}
	old, err := Int(&v)
	if err != nil {
		return err
	}

	sum := old + inc.byInt
	result := min(max(sum, least), most)
	overflows := (sum < old) != (inc.byInt < 0)
	if overflows && inc.byInt < 0 {
		result = least
	} else if overflows {
		result = most
	}
	switch {
	case (overflows || result != sum) && !inc.saturate:
		result = old
	case (result-old < 0) != (result < old):
		return command.Error("ERR applied increment would overflow")
	default:
		inc.store(c, &v, strconv.AppendInt(c.Scratch(), result, 10), "incrby")
	}
	c.Reply.Array(2)
	c.Reply.Int64(result)
	c.Reply.Int64(result - old)
	return nil
}

func (inc *increment) addFloat(c *keyspace.Call) error {
	least, most, err := bounds(inc, longdouble.Max.Neg(), longdouble.Max, longdouble.Parse, "a valid float")
	if err != nil {
		return err
	} else if most.Less(least) {
		return errBounds
	}
	v, err := inc.lookUp(c)
	if err != nil {
		return err
	}
	old, err := float(&v)
	if err != nil {
		return err
	} else if old.IsInf() {
		return command.Error("ERR value cannot be Infinity")
	}

	sum := old.Add(inc.byFloat)
	result := sum
	if most.Less(sum) {
		result = most
	} else if sum.Less(least) {
		result = least
	}
	applied := result.Add(old.Neg())
	switch {
	case (sum.IsInf() || result != sum) && !inc.saturate:
		result, applied = old, longdouble.Float{}
	case applied.IsInf():
		return command.Error("ERR applied increment would be Infinity")
	default:
		inc.store(c, &v, result.Append(c.Scratch()), "incrbyfloat")
	}
	c.Reply.Array(2)
	c.Reply.Decimal(result.Append(c.Scratch()))
	c.Reply.Decimal(applied.Append(c.Scratch()))
	return nil
}

// store writes the counter's new text, with the deadline that the options ask for.
func (inc *increment) store(c *keyspace.Call, old *flat.Value, text []byte, event string) {
	key, deadline, deadlineEvent := c.Args[1], old.Deadline, ""
	switch {
	case inc.expiry.persist && deadline != 0:
		deadline, deadlineEvent = 0, "persist"
	case !inc.expiry.timed() || inc.onlyIfNoTTL && deadline != 0:
	case elapsed(c, inc.nextDeadline):
		if old.Found {
			c.Remove(key)
		}
		return
	default:
		deadline, deadlineEvent = inc.nextDeadline, "expire"
	}
	Put(c, key, text, deadline)
	c.Changed(key, config.EventString, event)
	if deadlineEvent != "" {
		c.DB.Notify(key, config.EventGeneric, deadlineEvent)
	}
}
