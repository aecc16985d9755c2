package sortedsets

import (
	"math"
	"slices"
	"unsafe"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

// operation is a way to make one sorted set of several sources.
type operation struct {
	name    string // of the command that answers with the result
	stored  string // of the one that stores it, which is its event too
	weighed bool   // it takes WEIGHTS and AGGREGATE
	// compute returns the elements in no particular order.
	compute func(*combination) []Element
}

var (
	union        = operation{"zunion", "zunionstore", true, (*combination).union}
	intersection = operation{"zinter", "zinterstore", true, (*combination).intersection}
	difference   = operation{"zdiff", "zdiffstore", false, (*combination).difference}
)

// combination is the arguments of an operation: "numkeys key [key ...] [option ...]".
type combination struct {
	sources   []source
	aggregate aggregate
}

func (op operation) answer(c *keyspace.Call) error {
	co, options, err := parseSources(c, op.name, c.Args[1:])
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
	co, options, err := parseSources(c, op.stored, c.Args[2:])
	for err == nil && len(options) > 0 {
		options, err = op.parseOption(&co, options)
	}
	if err == nil {
		Store(c, c.Args[1], op.compute(&co), op.stored)
	}
	return err
}

func zintercard(c *keyspace.Call) error {
	co, options, err := parseSources(c, "zintercard", c.Args[1:])
	if err != nil {
		return err
	}
	var count, limit int64
	for ; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.Is(options[0], "LIMIT") {
			return command.ErrSyntax
		}
		if limit, err = command.IntAtLeast(options[1], 0, command.Error("ERR LIMIT can't be negative")); err != nil {
			return err
		}
	}
	for range co.common {
		if count++; count == limit {
			break
		}
	}
	c.Reply.Int64(count)
	return nil
}

func parseSources(c *keyspace.Call, name string, args [][]byte) (co combination, options [][]byte, err error) {
	count, err := command.Int(args[0])
	switch {
	case err != nil:
		return co, nil, err
	case count < 1:
		return co, nil, command.Errorf("ERR at least 1 input key is needed for '%s' command", name)
	case count >= int64(len(args)):
		return co, nil, command.ErrSyntax
	}
	co = combination{sources: make([]source, count)}
	for i := range co.sources {
		if co.sources[i], err = readSource(c, args[1+i]); err != nil {
			return co, nil, err
		}
	}
	return co, args[1+count:], nil
}

// parseOption reads WEIGHTS or AGGREGATE, and returns what follows.
func (op operation) parseOption(co *combination, options [][]byte) ([][]byte, error) {
	option, values := options[0], options[1:]
	switch {
	case op.weighed && command.Is(option, "WEIGHTS") && len(values) >= len(co.sources):
		for i := range co.sources {
			var ok bool
			if co.sources[i].weight, ok = resp.ParseFloat(values[i]); !ok {
				return nil, command.Error("ERR weight value is not a float")
			}
		}
		return values[len(co.sources):], nil
	case op.weighed && command.Is(option, "AGGREGATE") && len(values) > 0:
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

// common yields the members that every source has.
func (co *combination) common(yield func(Element) bool) {
	co.smallestFirst()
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
		ahead.in = others[0].sorted.tree.Index()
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

// aggregate is how the scores that a member has in several sources become one.
type aggregate uint8

const (
	sum aggregate = iota
	least
	greatest
	occurrences // sums the weights alone
)

var aggregateNames = []string{sum: "SUM", least: "MIN", greatest: "MAX", occurrences: "COUNT"}

func (a aggregate) weigh(score, weight float64) float64 {
	if a == occurrences {
		return weight
	}
	return float64(score * weight) // the conversion rules out a fused multiply-add, which rounds differently
}

func (a aggregate) fold(total, score float64) float64 {
	switch {
	case a == sum || a == occurrences:
		return zeroIfNaN(total + score)
	case a == least && score < total, a == greatest && score > total:
		return score
	}
	return total
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}
