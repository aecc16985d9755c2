package consumergroups

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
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
	ids   []streams.ID
	force bool
	// The count of deliveries becomes count, unless that is negative; then it goes down by undo.
	count, undo int64
}

func xnack(c *keyspace.Call) error {
	s, g, err := editGroup(c, keyspace.Edit[*streams.Stream])
	if err != nil {
		return err
	}
	r, err := parseRelease(c.Args[3:])
	if err != nil {
		return err
	}
	released := 0
	for _, id := range r.ids {
		d := delivery{id: id, owner: nobody, count: r.count}
		position, found := g.pending.search(id)
		if !found && (!r.force || s.Find(id) == nil) {
			continue
		}
		if found && d.count < 0 {
			d.count = g.pending.at(position).count - r.undo
		}
		d.count = max(d.count, 0)
		g.pending.put(d)
		released++
	}
	if released > 0 {
		c.ChangedQuietly()
		c.DB.Wake(c.Args[1]) // for readers with CLAIM
	}
	c.Reply.Int(released)
	return nil
}

func parseRelease(args [][]byte) (r release, err error) {
	r.count = -1
	switch {
	case command.Is(args[0], "SILENT"):
		r.undo = 1
	case command.Is(args[0], "FATAL"):
		r.count = math.MaxInt64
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
