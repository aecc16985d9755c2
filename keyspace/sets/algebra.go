package sets

import (
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// operation yields the members that it finds in some sets, each once. It may put the sets in another order.
type operation func(c *keyspace.Call, sets []set, yield func(member []byte) bool)

// intersection tries each member of the smallest set on the others, the likeliest to lack it first.
func intersection(_ *keyspace.Call, sets []set, yield func([]byte) bool) {
	slices.SortStableFunc(sets, func(a, b set) int { return a.Len() - b.Len() })
	for item := range sets[0].All {
		if !anyAnswers(sets[1:], item.Member, false) && !yield(item.Member) {
			return
		}
	}
}

func difference(c *keyspace.Call, sets []set, yield func([]byte) bool) {
	first, others, total := &sets[0], sets[1:], 0
	for i := range others {
		total += others[i].Len()
	}
	// Asking each of many small sets about each member would take quadratic time.
	const insertionCost = 4 // in lookups
	if first.Len()*(len(others)-1) > insertionCost*total {
		merged := dictionary.Detached(c.Chunks(), keyspace.Set)
		merged.Unite(others)
		others = []set{merged}
	}
	for item := range first.All {
		if !anyAnswers(others, item.Member, true) && !yield(item.Member) {
			return
		}
	}
}

// anyAnswers reports whether any of the sets gives this answer when asked if it has the member.
func anyAnswers(sets []set, member []byte, answer bool) bool {
	for i := range sets {
		if sets[i].Has(member) == answer {
			return true
		}
	}
	return false
}

// into fills a new set with what the operation finds.
func (op operation) into(c *keyspace.Call, result *set, sets []set) {
	result.Fill(func(yield func(keyspace.Item) bool) {
		op(c, sets, func(member []byte) bool { return yield(keyspace.Item{Member: member}) })
	})
}

func union(_ *keyspace.Call, result *set, sets []set) { result.Unite(sets) }

// readAll looks up the operands. A missing key is an empty set.
func readAll(c *keyspace.Call, keys [][]byte) (sets []set, err error) {
	// A key that expired later on would change the database under the sets already found.
	if c.DB.Expiring() > 0 {
		for _, key := range keys {
			c.DB.Peek(key)
		}
	}
	sets = make([]set, len(keys))
	for i, key := range keys {
		if sets[i], err = read(c, key); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func sinter(c *keyspace.Call) error { return list(c, intersection) }

func sdiff(c *keyspace.Call) error { return list(c, difference) }

// list answers with what an operation finds.
func list(c *keyspace.Call, op operation) error {
	sets, err := readAll(c, c.Args[1:])
	if err != nil {
		return err
	}
	start, count := c.Reply.Mark(), 0
	op(c, sets, func(member []byte) bool {
		c.Reply.Bulk(member)
		count++
		return true
	})
	c.Reply.EndSet(start, count)
	return nil
}

// combination fills a new set from some others.
type combination func(c *keyspace.Call, result *set, sets []set)

// compute returns a combination of the sets at some keys.
func compute(c *keyspace.Call, combine combination, keys [][]byte) (set, error) {
	result := dictionary.New(c, keyspace.Set)
	sets, err := readAll(c, keys)
	if err == nil {
		combine(c, &result, sets)
	}
	return result, err
}

func sunion(c *keyspace.Call) error {
	result, err := compute(c, union, c.Args[1:])
	if err == nil {
		replyMembers(c, &result)
	}
	return err
}

// store returns SINTERSTORE or a sibling.
func store(combine combination, event string) func(*keyspace.Call) error {
	return func(c *keyspace.Call) error {
		result, err := compute(c, combine, c.Args[2:])
		if err != nil {
			return err
		}
		key := c.Args[1]
		if result.Len() > 0 {
			c.DB.Overwrite(key, result.Entry())
			c.Changed(key, config.EventSet, event)
		} else if _, found := c.DB.Peek(key); found {
			c.Remove(key)
		}
		c.Reply.Int(result.Len())
		return nil
	}
}

func sintercard(c *keyspace.Call) error {
	keys, err := command.IntAtLeast(c.Args[1], 1, command.Error("ERR numkeys should be greater than 0"))
	if err != nil {
		return err
	}
	args := c.Args[2:]
	if keys > int64(len(args)) {
		return command.Error("ERR Number of keys can't be greater than number of args")
	}
	var limit, count int64
	for options := args[keys:]; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.Is(options[0], "LIMIT") {
			return command.ErrSyntax
		}
		if limit, err = command.IntAtLeast(options[1], 0, command.Error("ERR LIMIT can't be negative")); err != nil {
			return err
		}
	}
	sets, err := readAll(c, args[:keys])
	if err != nil {
		return err
	}
	intersection(c, sets, func([]byte) bool {
		count++
		return count != limit
	})
	c.Reply.Int64(count)
	return nil
}
