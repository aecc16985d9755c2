package sortedsets

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// AddOptions are the options of ZADD.
type AddOptions struct {
	OnlyNew, OnlyExisting bool // NX, XX
	CountChanged          bool // CH

	onlyGreater, onlyLess, increment bool // GT, LT, INCR
}

func zadd(c *keyspace.Call) error    { return AddOptions{}.parseAndAdd(c) }
func zincrby(c *keyspace.Call) error { return AddOptions{increment: true}.parseAndAdd(c) }

func (o AddOptions) parseAndAdd(c *keyspace.Call) error {
	pairs := c.Args[2:]
	for len(pairs) > 0 && o.take(pairs[0]) {
		pairs = pairs[1:]
	}
	switch {
	case len(pairs) == 0 || len(pairs)%2 != 0:
		return command.ErrSyntax
	case o.OnlyNew && o.OnlyExisting:
		return command.Error("ERR XX and NX options at the same time are not compatible")
	case o.OnlyNew && (o.onlyGreater || o.onlyLess) || o.onlyGreater && o.onlyLess:
		return command.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case o.increment && len(pairs) > 2:
		return command.Error("ERR INCR option supports a single increment-element pair")
	}
	elements := make([]Element, 0, 8)
	for ; len(pairs) > 0; pairs = pairs[2:] {
		score, err := command.Float(pairs[0])
		if err != nil {
			return err
		}
		elements = append(elements, Element{pairs[1], score})
	}
	if o.increment {
		return o.incrementBy(c, c.Args[1], elements[0])
	}
	return o.Add(c, c.Args[1], elements)
}

// take notes an option, or reports false if arg is none.
func (o *AddOptions) take(arg []byte) bool {
	switch {
	case command.Is(arg, "NX"):
		o.OnlyNew = true
	case command.Is(arg, "XX"):
		o.OnlyExisting = true
	case command.Is(arg, "CH"):
		o.CountChanged = true
	case command.Is(arg, "GT"):
		o.onlyGreater = true
	case command.Is(arg, "LT"):
		o.onlyLess = true
	case command.Is(arg, "INCR"):
		o.increment = true
	default:
		return false
	}
	return true
}

// Add puts elements into the set at a key, and answers as ZADD does.
func (o AddOptions) Add(c *keyspace.Call, key []byte, elements []Element) error {
	ed, err := edit(c, key)
	if err != nil {
		return err
	}
	added, changed := 0, 0
	for _, e := range elements {
		if old, found := ed.Score(e.Member); o.allow(e.Score, old, found) && ed.put(e, old, found) {
			if changed++; !found {
				added++
			}
		}
	}
	if changed > 0 {
		ed.save(c, key, "zadd")
	}
	if o.CountChanged {
		added = changed
	}
	c.Reply.Int(added)
	return nil
}

func (o AddOptions) incrementBy(c *keyspace.Call, key []byte, e Element) error {
	ed, err := edit(c, key)
	if err != nil {
		return err
	}
	old, found := ed.Score(e.Member)
	if found {
		e.Score += old
	}
	switch {
	case math.IsNaN(e.Score) && !o.OnlyNew:
		return command.Error("ERR resulting score is not a number (NaN)")
	case !o.allow(e.Score, old, found):
		c.Reply.Null()
		return nil
	case ed.put(e, old, found):
		ed.save(c, key, "zincr")
	}
	c.Reply.Double(e.Score)
	return nil
}

// allow reports whether a member may get a score, given the one that it was found to have.
func (o AddOptions) allow(score, old float64, found bool) bool {
	if !found {
		return !o.OnlyExisting
	}
	return !o.OnlyNew && (!o.onlyGreater || score > old) && (!o.onlyLess || score < old)
}

// put sets a member's score, given the one that it was found to have, and reports whether that is a change.
func (ed *editor) put(e Element, old float64, found bool) bool {
	switch {
	case !found:
		ed.insert(e)
	case e.Score != old:
		ed.rescore(Element{e.Member, old}, e.Score)
	default:
		return false
	}
	return true
}
