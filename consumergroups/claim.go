package consumergroups

import (
	"cmp"
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

// claim is the terms on which XCLAIM and XAUTOCLAIM give pending entries to a consumer.
type claim struct {
	minIdle int64
	time    int64 // that the deliveries get
	count   int64 // that they get, unless it is negative
	justID  bool

	group    *group
	consumer *consumer
	policy   *policy.Policy
	claimed  int
}

// begin finds the consumer that the third argument names.
func (cl *claim) begin(c *keyspace.Call, g *group) {
	cl.group, cl.policy = g, c.Policy(c.Args[1])
	cl.consumer, _ = g.enrol(c, c.Args[1], c.Args[3])
	g.see(c, cl.consumer)
}

func (cl *claim) mayTake(d delivery, now int64) bool {
	return d.idleFor(cl.minIdle, now) && !d.withheld(cl.minIdle, now)
}

// take gives the consumer a delivery if it is idle enough, and writes it into the reply.
func (cl *claim) take(c *keyspace.Call, d delivery, entry streams.Entry) {
	switch wasPending := d.turn != 0; {
	case !cl.mayTake(d, c.Now()):
		return
	case cl.count >= 0:
		d.count = cl.count
	case cl.justID:
	case !wasPending:
		d.again()
	case d.spent(cl.policy):
		cl.group.condemn(c, d)
		return
	default:
		cl.group.redeliver(&d)
	}
	d.owner, d.time = cl.consumer.seat, cl.time
	cl.group.pending.put(d)
	cl.consumer.active = c.Now()
	cl.claimed++
	c.ChangedQuietly()
	if cl.justID {
		d.id.Reply(c.Reply)
	} else {
		entry.Reply(c.Reply)
	}
}

// namedClaim is the arguments of XCLAIM.
type namedClaim struct {
	claim
	ids    []streams.ID
	force  bool
	lastID streams.ID
}

func xclaim(c *keyspace.Call) error {
	s, g, err := editGroup(c, editStream)
	if err != nil {
		return err
	}
	var cl namedClaim
	if err := cl.parse(c.Args[4:], c.Now()); err != nil {
		return err
	}
	g.needToClaim(s, c.Args[3], cl.ids...)
	if g.progress.Last.Less(cl.lastID) {
		g.progress.Last = cl.lastID
		c.ChangedQuietly()
	}
	cl.begin(c, g)
	start := c.Reply.Mark()
	for _, id := range cl.ids {
		position, pending := g.pending.search(id)
		switch entry := s.Find(id); {
		case pending && entry == nil:
			g.pending.remove(position, 1)
			c.ChangedQuietly()
		case pending:
			cl.take(c, g.pending.at(position), entry)
		case cl.force && entry != nil:
			cl.take(c, delivery{id: id, owner: nobody, count: 1}, entry)
		}
	}
	c.Reply.EndArray(start, cl.claimed)
	if cl.claimed > 0 && cl.time < c.Now() {
		c.DB.Wake(c.Args[1]) // readers with CLAIM may have their turn sooner than they reckoned
	}
	g.followUp(c, c.Args[1], s, cl.policy, len(cl.ids))
	return nil
}

func (cl *namedClaim) parse(args [][]byte, now int64) (err error) {
	cl.time, cl.count = now, -1
	if cl.minIdle, err = parseNumber(args[0], "min-idle-time argument for XCLAIM"); err != nil {
		return err
	}
	for args = args[1:]; len(args) > 0; args = args[1:] {
		id, err := streams.ParseID(args[0])
		if err != nil {
			break
		}
		cl.ids = append(cl.ids, id)
	}
	for len(args) > 0 && err == nil {
		used := 2
		switch {
		case command.Is(args[0], "FORCE"):
			cl.force, used = true, 1
		case command.Is(args[0], "JUSTID"):
			cl.justID, used = true, 1
		case len(args) > 1 && command.Is(args[0], "IDLE"):
			cl.time, err = parseNumber(args[1], "IDLE option argument for XCLAIM")
			cl.time = now - cl.time
		case len(args) > 1 && command.Is(args[0], "TIME"):
			cl.time, err = parseNumber(args[1], "TIME option argument for XCLAIM")
		case len(args) > 1 && command.Is(args[0], "RETRYCOUNT"):
			cl.count, err = parseNumber(args[1], "RETRYCOUNT option argument for XCLAIM")
		case len(args) > 1 && command.Is(args[0], "LASTID"):
			cl.lastID, err = streams.ParseID(args[1])
		default:
			return command.Errorf("ERR Unrecognized XCLAIM option '%s'", excerpt(args[0]))
		}
		args = args[used:]
	}
	// A client works the time out on its own clock, so one that cannot be is no error.
	if cl.time < 0 || cl.time > now {
		cl.time = now
	}
	return err
}

func parseNumber(arg []byte, what string) (int64, error) {
	n, ok := resp.ParseInt(arg)
	if !ok {
		return 0, command.Error("ERR Invalid " + what)
	}
	return n, nil
}

// scanningClaim is the arguments of XAUTOCLAIM.
type scanningClaim struct {
	claim
	start streams.ID
	limit int
}

// looksPerClaim is how many pending entries XAUTOCLAIM looks at for each that it may claim.
const looksPerClaim = 10

func xautoclaim(c *keyspace.Call) error {
	// Redis counts the hit or miss first, but reports a mistake in the arguments ahead of a missing group.
	s, g, missing := editGroup(c, editStream)
	var cl scanningClaim
	if err := cmp.Or(cl.parse(c.Args[4:], c.Now()), missing); err != nil {
		return err
	}

	// The reply begins with the cursor, so the scan comes first and the claiming after it.
	var few [16]claimable
	idle := few[:0]
	var deleted []streams.ID
	var next streams.ID
	entries, looks := s.Finder(), cl.limit*looksPerClaim
	for d := range g.pending.from(cl.start) {
		if looks--; looks < 0 || len(idle)+len(deleted) == cl.limit {
			next = d.id
			break
		}
		if entry := entries.Find(d.id); entry == nil {
			deleted = append(deleted, d.id)
		} else if cl.mayTake(d, c.Now()) {
			idle = append(idle, claimable{d, entry})
		}
	}
	g.needToClaim(s, c.Args[3], deleted...)
	for _, found := range idle {
		g.pending.need(found.id)
	}
	cl.begin(c, g)
	if g.pending.removeAll(deleted...) > 0 {
		c.ChangedQuietly()
	}

	c.Reply.Array(3)
	next.Reply(c.Reply)
	start := c.Reply.Mark()
	for _, found := range idle {
		cl.take(c, found.delivery, found.entry)
	}
	c.Reply.EndArray(start, cl.claimed)
	c.Reply.Array(len(deleted))
	for _, id := range deleted {
		id.Reply(c.Reply)
	}
	g.followUp(c, c.Args[1], s, cl.policy, len(idle))
	return nil
}

func (cl *scanningClaim) parse(args [][]byte, now int64) (err error) {
	const (
		maxLimit               = math.MaxInt64 / 16
		errCount command.Error = "ERR COUNT must be > 0"
	)
	cl.time, cl.count, cl.limit = now, -1, 100
	if cl.minIdle, err = parseNumber(args[0], "min-idle-time argument for XAUTOCLAIM"); err != nil {
		return err
	}
	if cl.start, err = streams.ParseStart(args[1]); err != nil {
		return err
	}
	for args = args[2:]; len(args) > 0; args = args[1:] {
		switch {
		case command.Is(args[0], "JUSTID"):
			cl.justID = true
		case len(args) > 1 && command.Is(args[0], "COUNT"):
			args = args[1:]
			limit, ok := resp.ParseInt(args[0])
			if !ok || limit < 1 || limit > maxLimit {
				return errCount
			}
			cl.limit = int(limit)
		default:
			return command.ErrSyntax
		}
	}
	return nil
}
