package consumergroups

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

func xack(c *keyspace.Call) error {
	s, err := editStream(c, c.Args[1])
	if err != nil {
		return err
	}
	acked := 0
	if g := groupsOf(s).edit(c.Args[2]); g != nil {
		var batch [128]streams.ID
		ids, err := streams.ParseIDs(batch[:0], c.Args[3:])
		if err != nil {
			return err
		}
		g.pending.need(ids...)
		if acked = g.pending.removeAll(ids...); acked > 0 {
			c.ChangedQuietly()
		}
	}
	c.Reply.Int(acked)
	return nil
}

func xackdel(c *keyspace.Call) error {
	s, err := editStream(c, c.Args[1])
	if err != nil {
		return err
	}
	deletion, err := streams.ParseDeletion(c.Args[3:])
	if err != nil {
		return err
	}
	g := groupsOf(s).edit(c.Args[2])
	if g == nil {
		s = nil
	} else if !g.pending.inMemory() {
		ids, _ := streams.ParseIDs(nil, deletion.IDs) // Run reports the error
		g.pending.need(ids...)
	}
	return deletion.Run(c, s, func(id streams.ID) int {
		if g.pending.removeAll(id) == 0 {
			return streams.NotFound
		}
		c.ChangedQuietly()
		// An entry that had gone before counts as deleted.
		return max(s.Delete(c, id, deletion.Policy), streams.Deleted)
	})
}

// release is the arguments of XNACK.
type release struct {
	ids          []streams.ID
	force, fatal bool
	// The count of deliveries becomes count, unless that is negative; then it goes down by undo.
	count, undo int64
}

func xnack(c *keyspace.Call) error {
	s, g, err := editGroup(c, streams.Edit)
	if err != nil {
		return err
	}
	r, err := parseRelease(c.Args[3:])
	if err != nil {
		return err
	}
	g.pending.need(r.ids...)
	c.Reply.Int(r.apply(c, c.Args[1], s, g))
	g.followUp(c, c.Args[1], s, c.Policy(c.Args[1]), len(r.ids))
	return nil
}

// apply returns how many entries it released. It needs the stream only with force.
func (r *release) apply(c *keyspace.Call, key []byte, s *streams.Stream, g *group) (released int) {
	under := c.Policy(key)
	for _, id := range r.ids {
		var old delivery
		if position, found := g.pending.search(id); found {
			old = g.pending.at(position)
		} else if !r.force || s.Find(id) == nil {
			continue
		}
		if released++; old.turn != condemned {
			c.ChangedQuietly()
			g.pending.put(r.outcome(c, under, id, old.count))
		}
	}
	if released > 0 {
		c.DB.Wake(key)
	}
	return released
}

// outcome is what becomes of an entry that has been delivered so many times.
func (r *release) outcome(c *keyspace.Call, under *policy.Policy, id streams.ID, deliveries int64) delivery {
	d := delivery{id: id, owner: nobody, count: r.count}
	switch {
	case r.count >= 0:
	case r.fatal && !under.Retries():
		d.count = math.MaxInt64
	default:
		d.count = max(deliveries-r.undo, 0)
	}
	switch wait := under.Delay(d.count); {
	case r.fatal && under.Retries(), d.spent(under):
		d.turn = condemned
	case r.undo == 0 && wait > 0:
		d.turn = resting + uint64(c.After(wait))
	}
	return d
}

func parseRelease(args [][]byte) (r release, err error) {
	r.count = -1
	switch {
	case command.Is(args[0], "SILENT"):
		r.undo = 1
	case command.Is(args[0], "FATAL"):
		r.fatal = true
	case !command.Is(args[0], "FAIL"):
		return r, command.Error("ERR mode must be SILENT, FAIL, or FATAL")
	}
	var ids [][]byte
	for args = args[1:]; len(args) > 0; {
		switch {
		case command.Is(args[0], "FORCE"):
			r.force, args = true, args[1:]
		case len(args) > 1 && command.Is(args[0], "RETRYCOUNT"):
			if r.count, err = command.Int(args[1]); err != nil {
				return r, err
			}
			if args = args[2:]; r.count < 0 {
				return r, command.Error("ERR Invalid RETRYCOUNT value, must be >= 0")
			}
		case len(args) > 1 && command.Is(args[0], "IDS"):
			count, _ := resp.ParseInt(args[1])
			if count < 1 || count > math.MaxInt32 {
				return r, command.Error("ERR numids must be a positive integer")
			}
			if args = args[2:]; count > int64(len(args)) {
				return r, command.Error("ERR number of IDs doesn't match numids")
			}
			ids, args = args[:count], args[count:]
		default:
			return r, command.Errorf("ERR Unrecognized XNACK option '%s'", excerpt(args[0]))
		}
	}
	if ids == nil {
		return r, command.Error("ERR syntax error, expected IDS keyword")
	}
	r.ids, err = streams.ParseIDs(nil, ids)
	return r, err
}
