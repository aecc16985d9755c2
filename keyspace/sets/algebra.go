package sets

import (
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// operation is a way to make one set of several. A function value would do too, but would put the operands
// of every command on the heap.
type operation uint8

const (
	intersection operation = iota
	difference
	union
)

// operands is room for the sets that a command usually has.
type operands [4]set

// members yields each that an intersection or a difference has. It may put the sets in another order.
func (op operation) members(c *keyspace.Call, sets []set, yield func(member []byte) bool) {
	if op == intersection {
		inAll(sets, yield)
	} else {
		onlyInFirst(c, sets, yield)
	}
}

// inAll tries each member of the smallest set on the others, the likeliest to lack it first.
func inAll(sets []set, yield func([]byte) bool) {
	slices.SortStableFunc(sets, func(a, b set) int { return a.Len() - b.Len() })
	for item := range sets[0].All {
		if !anyAnswers(sets[1:], item.Member, false) && !yield(item.Member) {
			return
		}
	}
}

func onlyInFirst(c *keyspace.Call, sets []set, yield func([]byte) bool) {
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

// read looks up the operands. A missing key is an empty set.
func (room *operands) read(c *keyspace.Call, keys [][]byte) (sets []set, err error) {
	sets = slices.Grow(room[:0], len(keys))[:len(keys)]
	for i := 0; i < len(keys) && err == nil; i++ {
		sets[i], err = read(c, keys[i])
	}
	return sets, err
}

// list is SINTER and SDIFF.
func (op operation) list(c *keyspace.Call) error {
	sets, err := new(operands).read(c, c.Args[1:])
	if err != nil {
		return err
	}
	start, count := c.Reply.Mark(), 0
	op.members(c, sets, func(member []byte) bool {
		c.Reply.Bulk(member)
		count++
		return true
	})
	c.Reply.EndSet(start, count)
	return nil
}

// compute makes a new set of those at some keys.
func (op operation) compute(c *keyspace.Call, keys [][]byte) (set, error) {
	result := dictionary.New(c, keyspace.Set)
	switch sets, err := new(operands).read(c, keys); {
	case err != nil:
		return result, err
	case op == union:
		result.Unite(sets)
	default:
		filler := dictionary.NewFiller(result)
		op.members(c, sets, func(member []byte) bool { return filler.Add(keyspace.Item{Member: member}) })
		result, _ = filler.Finish()
	}
	return result, nil
}

func sunion(c *keyspace.Call) error {
	result, err := union.compute(c, c.Args[1:])
	if err == nil {
		replyMembers(c, &result)
	}
	return err
}

// store returns SINTERSTORE or a sibling.
func (op operation) store(event string) func(*keyspace.Call) error {
	return func(c *keyspace.Call) error {
		result, err := op.compute(c, c.Args[2:])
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
	limit, err := dictionary.ParseLimit(args[keys:])
	if err != nil {
		return err
	}
	sets, err := new(operands).read(c, args[:keys])
	if err != nil {
		return err
	}
	var count int64
	inAll(sets, func([]byte) bool {
		count++
		return count != limit
	})
	c.Reply.Int64(count)
	return nil
}
