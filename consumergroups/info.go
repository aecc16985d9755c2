package consumergroups

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// report writes the named fields of XINFO's replies.
type report struct{ *resp.Writer }

// field writes a field's name, and returns the writer for its value.
func (r report) field(name string) *resp.Writer {
	r.String(name)
	return r.Writer
}

// estimate writes a number that may be streams.Unknown.
func (r report) estimate(name string, n int64) {
	if r.field(name); n == streams.Unknown {
		r.Null()
	} else {
		r.Int64(n)
	}
}

// progress writes three fields on how far a group has come.
func (r report) progress(s *streams.Stream, g *group) {
	g.progress.Last.Reply(r.field("last-delivered-id"))
	r.estimate("entries-read", g.progress.Read)
	r.estimate("lag", s.Lag(g.progress))
}

// inspectedStream returns the stream of "XINFO subcommand key", which must exist.
func inspectedStream(c *keyspace.Call) (*streams.Stream, error) {
	s, err := keyspace.Read[*streams.Stream](c, c.Args[2])
	if s == nil && err == nil {
		err = command.ErrNoSuchKey
	}
	return s, err
}

func infoGroups(c *keyspace.Call) error {
	s, err := inspectedStream(c)
	if err != nil {
		return err
	}
	r, all := report{c.Reply}, groupsOf(s).all()
	r.Array(len(all))
	for _, g := range all {
		r.Map(6)
		r.field("name").String(g.name)
		r.field("consumers").Int(g.consumers.len())
		r.field("pending").Int(g.pending.len())
		r.progress(s, g)
	}
	return nil
}

func infoConsumers(c *keyspace.Call) error {
	s, err := inspectedStream(c)
	if err != nil {
		return err
	}
	g := groupsOf(s).find(c.Args[3])
	if g == nil {
		return errNoGroup(c.Args[2], c.Args[3])
	}
	since := func(time int64) int64 {
		if time == never {
			return never
		}
		return max(c.Now()-time, 0)
	}
	r := report{c.Reply}
	r.Array(g.consumers.len())
	for _, co := range g.consumers.sorted() {
		r.Map(4)
		r.field("name").String(co.name)
		r.field("pending").Int(co.pending)
		r.field("idle").Int64(since(co.seen))
		r.field("inactive").Int64(since(co.active))
	}
	return nil
}

func infoStream(c *keyspace.Call) error {
	s, err := inspectedStream(c)
	if err != nil {
		return err
	}
	r, all := report{c.Reply}, groupsOf(s).all()
	if len(c.Args) == 3 {
		r.Map(streams.InfoFields + 3)
		s.ReplyInfo(r.Writer, c.Now())
		r.field("groups").Int(len(all))
		s.ReplyAt(r.field("first-entry"), 0)
		s.ReplyAt(r.field("last-entry"), s.Len()-1)
		return nil
	}
	limit, err := parseFull(c.Args)
	if err != nil {
		return err
	}
	r.Map(streams.InfoFields + 2)
	s.ReplyInfo(r.Writer, c.Now())
	s.ReplyHead(r.field("entries"), limit)
	r.field("groups").Array(len(all))
	for _, g := range all {
		r.fullGroup(s, g, limit)
	}
	return nil
}

// parseFull parses "FULL [COUNT count]", and returns the most items that each list is to have.
func parseFull(words [][]byte) (int, error) {
	const defaultLimit = 10
	args := words[3:]
	counted := len(args) == 3 && command.Is(args[1], "COUNT")
	if !command.Is(args[0], "FULL") || len(args) > 1 && !counted {
		return 0, command.ErrSubcommand(words)
	}
	if !counted {
		return defaultLimit, nil
	}
	count, err := command.Int(args[2])
	switch {
	case count < 0:
		count = defaultLimit
	case count == 0:
		count = math.MaxInt
	}
	return int(count), err
}

func (r report) fullGroup(s *streams.Stream, g *group, limit int) {
	r.Map(8)
	r.field("name").String(g.name)
	r.progress(s, g)
	r.field("pel-count").Int(g.pending.len())
	r.field("nacked-count").Int(g.pending.released)
	r.deliveries(take(g.pending.from(streams.ID{}), limit), &g.consumers)
	r.field("consumers").Array(g.consumers.len())
	for _, co := range g.consumers.sorted() {
		r.Map(5)
		r.field("name").String(co.name)
		r.field("seen-time").Int64(co.seen)
		r.field("active-time").Int64(co.active)
		r.field("pel-count").Int(co.pending)
		r.deliveries(take(g.pending.ownedBy(co, streams.ID{}), min(limit, co.pending)), nil)
	}
}

// deliveries writes the field that lists pending entries, with their owners unless that is nil.
func (r report) deliveries(list []delivery, owners *roster) {
	r.field("pending").Array(len(list))
	for _, d := range list {
		if owners == nil {
			r.Array(3)
			d.id.Reply(r.Writer)
		} else {
			r.Array(4)
			d.id.Reply(r.Writer)
			r.String(owners.nameAt(d.owner))
		}
		r.Int64(d.time)
		r.Int64(d.count)
	}
}
