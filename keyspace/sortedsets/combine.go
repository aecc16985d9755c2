package sortedsets

import (
	"slices"
	"unsafe"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// operation is a way to make one sorted set of several sources.
type operation struct {
	name   string // of the command that answers with the result
	stored string // of the one that stores it, which is its event too
}

var (
	union        = operation{"zunion", "zunionstore"}
	intersection = operation{"zinter", "zinterstore"}
	difference   = operation{"zdiff", "zdiffstore"}
)

// compute returns the elements in no particular order.
func (op operation) compute(co *combination) []Element {
	switch op {
	case union:
		return co.union()
	case intersection:
		return co.intersection()
	}
	return co.difference()
}

// combination is the arguments of an operation: "numkeys key [key ...] [option ...]".
type combination struct {
	sources   []source
	aggregate aggregate
}

func (op operation) answer(c *keyspace.Call) error {
	co, options, err := new(sources).parse(c, op.name, c.Args[1:])
	if err != nil {
		return err
	}
	withScores := false
	for len(options) > 0 {
		if command.Is(options[0], "WITHSCORES") {
			withScores, options = true, options[1:]
		} else if options, err = op.parseOption(&co, options); err != nil {
			return err
		}
	}
	elements := op.compute(&co)
	slices.SortFunc(elements, compare)
	shape := listing(c.Reply, withScores)
	shape.begin(c.Reply, len(elements))
	for _, e := range elements {
		shape.write(c.Reply, e)
	}
	return nil
}

func (op operation) store(c *keyspace.Call) error {
	co, options, err := new(sources).parse(c, op.stored, c.Args[2:])
	for err == nil && len(options) > 0 {
		options, err = op.parseOption(&co, options)
	}
	if err == nil {
		Store(c, c.Args[1], op.compute(&co), op.stored)
	}
	return err
}

func zintercard(c *keyspace.Call) error {
	co, options, err := new(sources).parse(c, "zintercard", c.Args[1:])
	if err != nil {
		return err
	}
	limit, err := dictionary.ParseLimit(options)
	if err != nil {
		return err
	}
	co.smallestFirst()
	var count int64
	for range co.common {
		if count++; count == limit {
			break
		}
	}
	c.Reply.Int64(count)
	return nil
}

// sources is room for those that a command usually has.
type sources [4]source

func (room *sources) parse(c *keyspace.Call, name string, args [][]byte) (co combination, options [][]byte, err error) {
	count, err := command.Int(args[0])
	switch {
	case err != nil:
		return co, nil, err
	case count < 1:
		return co, nil, command.Errorf("ERR at least 1 input key is needed for '%s' command", name)
	case count >= int64(len(args)):
		return co, nil, command.ErrSyntax
	}
	co = combination{sources: slices.Grow(room[:0], int(count))[:count]}
	for i := range co.sources {
		if err := co.sources[i].read(c, args[1+i]); err != nil {
			return co, nil, err
		}
	}
	return co, args[1+count:], nil
}

// parseOption reads WEIGHTS or AGGREGATE, and returns what follows.
func (op operation) parseOption(co *combination, options [][]byte) ([][]byte, error) {
	option, values := options[0], options[1:]
	switch {
	case op != difference && command.Is(option, "WEIGHTS") && len(values) >= len(co.sources):
		for i := range co.sources {
			var ok bool
			if co.sources[i].weight, ok = resp.ParseFloat(values[i]); !ok {
				return nil, command.Error("ERR weight value is not a float")
			}
		}
		return values[len(co.sources):], nil
	case op != difference && command.Is(option, "AGGREGATE") && len(values) > 0:
		if i := slices.IndexFunc(aggregateNames, func(name string) bool { return command.Is(values[0], name) }); i >= 0 {
			co.aggregate = aggregate(i)
			return values[1:], nil
		}
	}
	return nil, command.ErrSyntax
}

// smallestFirst orders the sources as Redis does, which decides how sums are rounded.
func (co *combination) smallestFirst() {
	slices.SortStableFunc(co.sources, func(a, b source) int { return a.len - b.len })
}

func (co *combination) union() []Element {
	co.smallestFirst()
	largest := co.sources[len(co.sources)-1].len
	elements, places := make([]Element, 0, largest), make(map[string]int, largest)
	for i := range co.sources {
		s := &co.sources[i]
		for e := range s.elements {
			e.Score = zeroIfNaN(co.aggregate.weigh(e.Score, s.weight))
			if at, found := places[string(e.Member)]; found {
				elements[at].Score = co.aggregate.fold(elements[at].Score, e.Score)
			} else {
				places[borrow(e.Member)], elements = len(elements), append(elements, e)
			}
		}
	}
	return elements
}

// borrow makes a map's key of a source's member without copying it. No source changes while it is read.
func borrow(member []byte) string { return unsafe.String(unsafe.SliceData(member), len(member)) }

func (co *combination) intersection() []Element {
	co.smallestFirst()
	elements := make([]Element, 0, co.sources[0].len)
	for e := range co.common {
		elements = append(elements, e)
	}
	return elements
}

// common yields the members that every source has. The smallest should be first.
func (co *combination) common(yield func(Element) bool) {
	first, others := &co.sources[0], co.sources[1:]
	try := func(e Element) bool {
		e.Score = zeroIfNaN(co.aggregate.weigh(e.Score, first.weight))
		for i := range others {
			score, found := others[i].score(e.Member)
			if !found {
				return true
			}
			e.Score = co.aggregate.fold(e.Score, co.aggregate.weigh(score, others[i].weight))
		}
		return yield(e)
	}
	var ahead lookahead
	if len(others) > 0 {
		ahead.in = others[0].index()
	}
	for e := range first.elements {
		if !ahead.add(e, try) {
			return
		}
	}
	ahead.flush(try)
}

func (co *combination) difference() []Element {
	first, others := &co.sources[0], co.sources[1:]

	// A much smaller source is cheaper to go through once than to ask about each member. So the time
	// is linear in the sources' sizes, however many there are.
	excluded := map[string]bool{}
	others = slices.DeleteFunc(others, func(s source) bool {
		small := s.len <= first.len/4
		if small {
			for e := range s.elements {
				excluded[borrow(e.Member)] = true
			}
		}
		return small
	})

	var elements []Element
	for e := range first.elements {
		found := excluded[string(e.Member)]
		for i := 0; i < len(others) && !found; i++ {
			_, found = others[i].score(e.Member)
		}
		if !found {
			elements = append(elements, e)
		}
	}
	return elements
}
