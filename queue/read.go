package queue

import (
	"bytes"
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

func llen(c *keyspace.Call) error {
	l, err := keyspace.Read[*list](c, c.Args[1])
	switch {
	case err != nil:
		return err
	case l == nil:
		c.Reply.Int(0)
	default:
		c.Reply.Int(l.Len())
	}
	return nil
}

func lindex(c *keyspace.Call) error {
	l, err := keyspace.Read[*list](c, c.Args[1])
	if err != nil {
		return err
	}
	if l == nil {
		c.Reply.Null()
		return nil
	}
	index, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if i, inside := l.position(index); inside {
		c.Reply.Bulk(l.At(i))
	} else {
		c.Reply.Null()
	}
	return nil
}

func parseRange(c *keyspace.Call) (start, stop int64, err error) {
	if start, err = command.Int(c.Args[2]); err == nil {
		stop, err = command.Int(c.Args[3])
	}
	return start, stop, err
}

func lrange(c *keyspace.Call) error {
	start, stop, err := parseRange(c)
	if err != nil {
		return err
	}
	l, err := keyspace.Read[*list](c, c.Args[1])
	if err != nil {
		return err
	}
	if l == nil {
		c.Reply.Array(0)
		return nil
	}
	first, count := command.Range(start, stop, l.Len())
	c.Reply.Array(count)
	for at := l.Seek(first); at.Position() < first+count && !c.Reply.Overflowed(); at.Next() {
		c.Reply.Bulk(at.Element())
	}
	return nil
}

// search is the options of LPOS.
type search struct {
	from    end
	skip    int64 // matches
	counted bool
	count   int64 // matches to return; 0 for all
	maxLen  int64 // elements to look at; 0 for all
}

func parseSearch(options [][]byte) (s search, err error) {
	for s.count = 1; len(options) > 0 && err == nil; options = options[2:] {
		switch {
		case len(options) < 2:
			return s, command.ErrSyntax
		case command.Is(options[0], "RANK"):
			var rank int64
			if rank, err = command.IntBetween(options[1], -math.MaxInt64, math.MaxInt64); err == nil && rank == 0 {
				err = command.Error("ERR RANK can't be zero: use 1 to start from the first match, " +
					"2 from the second ... or use negative to start from the end of the list")
			}
			s.from, s.skip = rank < 0, max(rank, -rank)-1
		case command.Is(options[0], "COUNT"):
			s.counted = true
			s.count, err = command.IntAtLeast(options[1], 0, command.Error("ERR COUNT can't be negative"))
		case command.Is(options[0], "MAXLEN"):
			s.maxLen, err = command.IntAtLeast(options[1], 0, command.Error("ERR MAXLEN can't be negative"))
		default:
			err = command.ErrSyntax
		}
	}
	return s, err
}

// find appends the positions of the matches to found, in the order in which they are met.
func (l *list) find(found []int, element []byte, s search) []int {
	at, step := l.inward(s.from)
	for seen := int64(0); at.Valid() && (s.maxLen == 0 || seen < s.maxLen); seen++ {
		if bytes.Equal(at.Element(), element) {
			if s.skip > 0 {
				s.skip--
			} else if found = append(found, at.Position()); int64(len(found)) == s.count {
				break
			}
		}
		at.Move(step)
	}
	return found
}

func lpos(c *keyspace.Call) error {
	s, err := parseSearch(c.Args[3:])
	if err != nil {
		return err
	}
	l, err := keyspace.Read[*list](c, c.Args[1])
	if err != nil {
		return err
	}
	found := make([]int, 0, 8)
	if l != nil {
		found = l.find(found, c.Args[2], s)
	}
	switch {
	case s.counted:
		c.Reply.Array(len(found))
	case len(found) == 0:
		c.Reply.Null()
	}
	for _, position := range found {
		c.Reply.Int(position)
	}
	return nil
}
