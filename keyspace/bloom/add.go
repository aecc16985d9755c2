package bloom

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

const (
	errFull      command.Error = "ERR non scaling filter is full"
	errCantScale command.Error = "ERR problem inserting into filter"
)

// addItem reports whether the item is new to the filter.
func addItem(e *flat.Editor, item []byte) (bool, error) {
	h := hashOf(item)
	last, found := search(&e.Value, h)
	switch {
	case found:
		return false, nil
	case last.items < last.capacity:
	case last.expansion == 0:
		return false, errFull
	default:
		var ok bool
		if last, ok = last.next(); !ok {
			return false, errCantScale
		}
		last.write(e)
	}
	last.add(e, h)
	return true, nil
}

// open returns the command's filter. It creates a missing one, if there is a plan for that.
func open(c *keyspace.Call, p *plan) (flat.Editor, error) {
	e, err := edit(c)
	switch {
	case err != nil || e.Found:
	case p == nil:
		err = errNotFound
	default:
		err = p.create(c, &e)
	}
	return e, err
}

func add(c *keyspace.Call) error {
	e, err := open(c, &defaultPlan)
	if err != nil {
		return err
	}
	added, err := addItem(&e, c.Args[2]) // the first item of a new filter is always added
	if err != nil {
		return err
	}
	if added {
		changed(c, "bf.add")
	}
	c.Reply.Bool(added)
	return nil
}

func mAdd(c *keyspace.Call) error { return addAll(c, &defaultPlan, c.Args[2:]) }

// addAll ends its reply with an error at the first item for which there is no room.
func addAll(c *keyspace.Call, p *plan, items [][]byte) error {
	e, err := open(c, p)
	if err != nil {
		return err
	}
	start, replies, anyAdded := c.Reply.Mark(), 0, false
	for _, item := range items {
		replies++
		added, err := addItem(&e, item)
		if err != nil {
			c.Reply.Error(err)
			break
		}
		c.Reply.Bool(added)
		anyAdded = anyAdded || added
	}
	c.Reply.EndArray(start, replies)
	if anyAdded {
		changed(c, "bf.add")
	}
	return nil
}

func insert(c *keyspace.Call) error {
	p, creates := defaultPlan, true
	words := c.Args[2:]
	for len(words) > 1 && !command.Is(words[0], "ITEMS") {
		used, valid, what := 2, true, ""
		switch {
		case command.Is(words[0], "NOCREATE"):
			creates, used = false, 1
		case command.Is(words[0], "NONSCALING"):
			p.nonScaling, used = true, 1
		case command.Is(words[0], "ERROR"):
			_, valid = p.setErrorRate(words[1])
			what = "error rate"
		case command.Is(words[0], "CAPACITY"):
			_, valid = p.setCapacity(words[1])
			what = "capacity"
		case command.Is(words[0], "EXPANSION"):
			_, valid = p.setExpansion(words[1])
			what = "expansion"
		default:
			return command.Error("Unknown argument received")
		}
		if !valid {
			return command.Errorf("Bad %s", what)
		}
		words = words[used:]
	}
	switch {
	case len(words) < 2:
		return command.ErrArity("bf.insert")
	case creates:
		return addAll(c, &p, words[1:])
	}
	return addAll(c, nil, words[1:])
}
