package sortedsets

import (
	"bytes"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

// measure is what the two bounds of a range are given in.
type measure uint8

const (
	byRank measure = iota
	byScore
	byMember // meant for sets whose scores are all the same
)

// bound is one side of a range. Only the field for its measure is set.
type bound struct {
	by        measure
	exclusive bool
	// infinite is -1 or 1 for the bounds before and after every member.
	infinite int8

	rank   int64
	score  float64
	member []byte
}

func (by measure) parseBounds(lowArg, highArg []byte) (low, high bound, err error) {
	if low, err = by.parseBound(lowArg); err == nil {
		high, err = by.parseBound(highArg)
	}
	return low, high, err
}

func (by measure) parseBound(arg []byte) (b bound, err error) {
	if b.by = by; by == byRank {
		b.rank, err = command.Int(arg)
		return b, err
	}
	if b.exclusive = len(arg) > 0 && arg[0] == '('; b.exclusive {
		arg = arg[1:]
	}
	switch {
	case by == byScore:
		var ok bool
		if b.score, ok = resp.ParseBound(arg); !ok {
			err = command.Error("ERR min or max is not a float")
		}
	case b.exclusive:
		b.member = arg
	case len(arg) > 0 && arg[0] == '[':
		b.member = arg[1:]
	case string(arg) == "-":
		b.infinite = -1
	case string(arg) == "+":
		b.infinite = 1
	default:
		err = command.Error("ERR min or max not valid string range item")
	}
	return b, err
}

// span returns the ranks within two bounds. Bounds that are ranks themselves count from the given end.
func (s Set) span(low, high bound, from end) Span {
	if low.by != byRank {
		return s.between(low, high)
	}
	all := s.all()
	first, count := command.Range(low.rank, high.rank, all.Len())
	return from.part(all, int64(first), int64(count))
}

func (s Set) between(low, high bound) Span {
	start := s.before(low, low.exclusive)
	return Span{start, max(start, s.before(high, !high.exclusive))}
}

// before counts the elements below a score or a member, and with orEqual those at it too.
func (s Set) before(b bound, orEqual bool) int {
	switch {
	case b.by != byMember && s.tree != nil:
		return s.tree.below(b.score, orEqual)
	case b.by != byMember:
		return s.search(func(e Element) bool { return e.Score > b.score || e.Score == b.score && !orEqual })
	case b.infinite < 0:
		return 0
	case b.infinite > 0:
		return s.Len()
	}
	return s.search(func(e Element) bool {
		order := bytes.Compare(e.Member, b.member)
		return order > 0 || order == 0 && !orEqual
	})
}
