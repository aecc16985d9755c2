package streams

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

func xlen(c *keyspace.Call) error {
	s, err := keyspace.Read[*Stream](c, c.Args[1])
	switch {
	case err != nil:
		return err
	case s == nil:
		c.Reply.Int(0)
	default:
		c.Reply.Int(s.Len())
	}
	return nil
}

// direction is the step from one entry of a reply to the next.
type direction int

const (
	forward  direction = 1
	backward direction = -1
)

// readRange is XRANGE and XREVRANGE.
func (step direction) readRange(c *keyspace.Call) error {
	start, end := c.Args[2], c.Args[3]
	if step == backward {
		start, end = end, start
	}
	first, last, err := ParseInterval(start, end)
	if err != nil {
		return err
	}
	limit := int64(math.MaxInt64)
	for args := c.Args[4:]; len(args) > 0; args = args[2:] {
		if len(args) < 2 || !command.Is(args[0], "COUNT") {
			return command.ErrSyntax
		}
		if limit, err = command.Int(args[1]); err != nil {
			return err
		}
	}
	s, err := keyspace.Read[*Stream](c, c.Args[1])
	switch {
	case err != nil:
		return err
	case s == nil:
		c.Reply.Array(0)
	case limit <= 0:
		c.Reply.NullArray()
	default:
		from, to := s.After(first.Prev()), s.After(last)
		count := min(max(to-from, 0), int(limit))
		if step == backward {
			from = to - 1
		}
		s.replyRun(c.Reply, from, count, step)
	}
	return nil
}

// replyRun writes an array of count entries, beginning with the one at a position.
func (s *Stream) replyRun(w *resp.Writer, position, count int, step direction) {
	w.Array(count)
	at := s.log.Seek(position)
	for ; count > 0 && !w.Overflowed(); count-- {
		Entry(at.Element()).Reply(w)
		at.Move(int(step))
	}
}
