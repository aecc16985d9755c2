package sortedsets

import (
	"math"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// query is the arguments of ZRANGE and its relatives: "key start stop [option ...]".
type query struct {
	by   measure
	from end
	// fixed is set for the older commands, whose names give the two fields above.
	fixed bool

	storing, withScores bool
	offset, limit       int64
}

func zrange(c *keyspace.Call) error { return query{}.answer(c) }

// olderRange returns the handler of a command such as ZREVRANGEBYSCORE.
func olderRange(by measure, from end) func(*keyspace.Call) error {
	return query{by: by, from: from, fixed: true}.answer
}

func (q query) answer(c *keyspace.Call) error {
	set, span, err := q.run(c, c.Args[1:])
	if err != nil {
		return err
	}
	shape := listing(c.Reply, q.withScores)
	shape.begin(c.Reply, span.Len())
	shape.writeSpan(c.Reply, set, span, q.from)
	return nil
}

func zrangestore(c *keyspace.Call) error {
	q := query{storing: true}
	set, span, err := q.run(c, c.Args[2:])
	if err != nil {
		return err
	}
	Store(c, c.Args[1], slices.AppendSeq(make([]Element, 0, span.Len()), set.Ascending(span)), "zrangestore")
	return nil
}

// run parses the arguments and finds what they ask for.
func (q *query) run(c *keyspace.Call, args [][]byte) (Set, Span, error) {
	if err := q.parseOptions(args[3:]); err != nil {
		return Set{}, Span{}, err
	}
	lowArg, highArg := args[1], args[2]
	if q.from == highest && q.by != byRank {
		lowArg, highArg = highArg, lowArg
	}
	low, high, err := q.by.parseBounds(lowArg, highArg)
	if err != nil {
		return Set{}, Span{}, err
	}
	set, err := Read(c, args[0])
	return set, q.limited(set.span(low, high, q.from)), err
}

func (q *query) parseOptions(options [][]byte) (err error) {
	q.limit = -1
	for ; len(options) > 0; options = options[1:] {
		switch option := options[0]; {
		case !q.storing && command.Is(option, "WITHSCORES"):
			q.withScores = true
		case len(options) > 2 && command.Is(option, "LIMIT"):
			if q.offset, err = command.Int(options[1]); err != nil {
				return err
			}
			if q.limit, err = command.Int(options[2]); err != nil {
				return err
			}
			options = options[2:]
		case q.fixed:
			return command.ErrSyntax
		case q.from == lowest && command.Is(option, "REV"):
			q.from = highest
		case q.by == byRank && command.Is(option, "BYSCORE"):
			q.by = byScore
		case q.by == byRank && command.Is(option, "BYLEX"):
			q.by = byMember
		default:
			return command.ErrSyntax
		}
	}
	switch {
	case q.by == byRank && q.limit != -1:
		return command.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	case q.by == byMember && q.withScores:
		return command.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	}
	return nil
}

// limited applies the LIMIT option.
func (q *query) limited(span Span) Span {
	switch {
	case q.by == byRank:
		return span
	case q.offset < 0:
		return Span{}
	case q.limit < 0:
		return q.from.part(span, q.offset, math.MaxInt64)
	}
	return q.from.part(span, q.offset, q.limit)
}

// count is ZCOUNT and ZLEXCOUNT.
func (by measure) count(c *keyspace.Call) error {
	low, high, err := by.parseBounds(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	set, err := Read(c, c.Args[1])
	if err == nil {
		c.Reply.Int(set.between(low, high).Len())
	}
	return err
}
