package bloom

import (
	"fmt"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

// read returns the command's filter. A missing one has no layers.
func read(c *keyspace.Call) (flat.Value, error) { return flat.Read(c, keyspace.Bloom, c.Args[1]) }

func readExisting(c *keyspace.Call) (flat.Value, error) {
	v, err := read(c)
	if !v.Found {
		err = errNotFound
	}
	return v, err
}

func contains(v *flat.Value, item []byte) bool {
	_, found := search(v, hashOf(item))
	return found
}

func exists(c *keyspace.Call) error {
	v, err := read(c)
	if err == nil {
		c.Reply.Bool(contains(&v, c.Args[2]))
	}
	return err
}

func mExists(c *keyspace.Call) error {
	v, err := read(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, item := range c.Args[2:] {
		c.Reply.Bool(contains(&v, item))
	}
	return nil
}

// totals describes all layers of a filter together.
type totals struct{ capacity, size, layers, items, expansion int64 }

func totalsOf(v *flat.Value) totals {
	const perFilter, perLayer = 32, 64 // the bytes that RedisBloom counts besides the bits
	t := totals{size: perFilter}
	for l := range layers(v) {
		t = totals{t.capacity + l.capacity, t.size + perLayer + int64(l.size), t.layers + 1, t.items + l.items, l.expansion}
	}
	return t
}

func card(c *keyspace.Call) error {
	v, err := read(c)
	if err == nil {
		c.Reply.Int64(totalsOf(&v).items)
	}
	return err
}

type fact struct {
	option, label string
	value         int64
}

func info(c *keyspace.Call) error {
	if len(c.Args) > 3 {
		return command.ErrArity("bf.info")
	}
	v, err := readExisting(c)
	if err != nil {
		return err
	}
	t := totalsOf(&v)
	facts := []fact{
		{"CAPACITY", "Capacity", t.capacity},
		{"SIZE", "Size", t.size},
		{"FILTERS", "Number of filters", t.layers},
		{"ITEMS", "Number of items inserted", t.items},
		{"EXPANSION", "Expansion rate", t.expansion},
	}
	if len(c.Args) == 3 {
		facts = slices.DeleteFunc(facts, func(f fact) bool { return !command.Is(c.Args[2], f.option) })
	}
	if len(facts) == 0 {
		return command.Error("Invalid information value")
	}

	labelled := len(facts) > 1 || c.Reply.RESP3
	if labelled {
		c.Reply.Map(len(facts))
	} else {
		c.Reply.Array(1)
	}
	for _, f := range facts {
		if labelled {
			c.Reply.Status(f.label)
		}
		if f.option == "EXPANSION" && f.value == 0 {
			c.Reply.Null()
		} else {
			c.Reply.Int64(f.value)
		}
	}
	return nil
}

func debug(c *keyspace.Call) error {
	v, err := readExisting(c)
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprint("size:", totalsOf(&v).items)}
	for l := range layers(&v) {
		lines = append(lines, fmt.Sprintf("bytes:%d bits:%d hashes:%d hashwidth:64 capacity:%d size:%d ratio:%.6g",
			l.size, 8*l.size, l.hashes, l.capacity, l.items, l.errorRate))
	}
	c.Reply.Strings(lines...)
	return nil
}
