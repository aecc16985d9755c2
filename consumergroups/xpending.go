package consumergroups

import (
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// listing is the arguments "[IDLE min-idle-time] start end count [consumer]" of XPENDING.
type listing struct {
	minIdle     int64
	first, last streams.ID
	limit       int64
	consumer    [][]byte // empty for all of them
}

func xpending(c *keyspace.Call) error {
	var l listing
	summary := len(c.Args) == 3
	if !summary {
		if err := l.parse(c.Args[3:]); err != nil {
			return err
		}
	}
	s, err := keyspace.Read[*streams.Stream](c, c.Args[1])
	if err != nil {
		return err
	}
	switch g := groupsOf(s).find(c.Args[2]); {
	case g == nil:
		return errNoKeyOrGroup(c.Args[1], c.Args[2], "")
	case summary:
		g.replySummary(c.Reply)
	default:
		l.reply(c.Reply, g, c.Now())
	}
	return nil
}

func (l *listing) parse(args [][]byte) (err error) {
	if len(args) < 3 || len(args) > 6 {
		return command.ErrSyntax
	}
	if command.Is(args[0], "IDLE") {
		if l.minIdle, err = command.Int(args[1]); err != nil {
			return err
		}
		if args = args[2:]; len(args) < 3 {
			return command.ErrSyntax
		}
	}
	if l.limit, err = command.Int(args[2]); err != nil {
		return err
	}
	l.consumer = args[3:]
	l.first, l.last, err = streams.ParseInterval(args[0], args[1])
	return err
}

func (l *listing) reply(w *resp.Writer, g *group, now int64) {
	deliveries := g.pending.from(l.first)
	if len(l.consumer) > 0 {
		co := g.consumers.find(l.consumer[0])
		if co == nil {
			w.Array(0)
			return
		}
		deliveries = g.pending.ownedBy(co, l.first)
	}
	start, count := w.Mark(), 0
	for d := range deliveries {
		if int64(count) >= l.limit || l.last.Less(d.id) {
			break
		}
		if !d.idleFor(l.minIdle, now) {
			continue
		}
		count++
		w.Array(4)
		d.id.Reply(w)
		w.String(g.consumers.nameAt(d.owner))
		if d.owner == nobody {
			w.Int(-1)
		} else {
			w.Int64(d.idle(now))
		}
		w.Int64(d.count)
	}
	w.EndArray(start, count)
}

func (g *group) replySummary(w *resp.Writer) {
	count := g.pending.len()
	w.Array(4)
	w.Int(count)
	if count == 0 {
		w.Null()
		w.Null()
		w.NullArray()
		return
	}
	g.pending.at(0).id.Reply(w)
	g.pending.at(count - 1).id.Reply(w)
	start, busy := w.Mark(), 0
	for _, co := range g.consumers.sorted() {
		if co.pending > 0 {
			var digits [20]byte
			w.Array(2)
			w.String(co.name)
			w.Bulk(strconv.AppendInt(digits[:0], int64(co.pending), 10))
			busy++
		}
	}
	w.EndArray(start, busy)
}
