package failover

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.org/broker/internal/brokertest"
)

const (
	workers = 5
	// replyTime is how long a client waits before it tries elsewhere. Its write is then in doubt.
	replyTime = 700 * time.Millisecond
	thinkTime = 30 * time.Millisecond
)

// clients is what those of a run share.
type clients struct {
	history history
	ledger  ledger
	values  atomic.Int64
	// spared is a node that gets reads only.
	spared  atomic.Pointer[node]
	stopped atomic.Bool
	working sync.WaitGroup
}

// client stays with a node for as long as that answers as a leader, and then tries any other.
type client struct {
	*run
	id     int
	random *rand.Rand
	node   *node
	conn   *brokertest.Client // nil while it has none
	seen   map[string]sighting
}

func (r *run) newClient(id int) *client {
	return &client{run: r, id: id, random: rand.New(rand.NewPCG(uint64(r.seed), uint64(id+1))), seen: map[string]sighting{}}
}

func (r *run) startClients() {
	jobs := append(slices.Repeat([]func(*client){(*client).work}, workers), (*client).witness, (*client).keepLedger, (*client).churn, (*client).browse)
	for id, job := range jobs {
		r.working.Go(func() {
			c := r.newClient(id)
			defer c.hangUp()
			for !r.stopped.Load() {
				job(c)
				time.Sleep(time.Duration(c.random.Int64N(int64(2 * thinkTime))))
			}
		})
	}
}

func (r *run) stopClients() {
	r.stopped.Store(true)
	r.working.Wait()
}

// awaitWrites waits until the group has done some more work.
func (r *run) awaitWrites() {
	r.t.Helper()
	enough := r.history.acknowledged() + 25
	r.await("writes are acknowledged", func() bool { return r.history.acknowledged() >= enough })
}

// newValue leaves room for INCR.
func (c *client) newValue() string { return strconv.FormatInt(1000*c.values.Add(1), 10) }

func (c *client) hangUp() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// connect reports whether the client has a node that claims to lead, and may be written to.
func (c *client) connect() bool {
	if c.conn == nil && c.dial(pick(c.random, c.everyNode()...)) {
		if role, err := within(replyTime/4, c.conn, []string{"ROLE"}); err != nil || len(role.Elems) == 0 || role.Elems[0].Text != "master" {
			c.hangUp()
		}
	}
	if c.node == c.spared.Load() {
		c.hangUp()
	}
	return c.conn != nil
}

func (c *client) dial(n *node) bool {
	c.hangUp()
	c.node = n
	c.conn, _ = brokertest.Dial(n.address) // the node may be down
	return c.conn != nil
}

// fate is what became of a command.
type fate int

const (
	answered fate = iota
	refused
	inDoubt
)

func errorCode(reply brokertest.Reply) (code string) {
	if reply.Kind == brokertest.Error {
		code, _, _ = strings.Cut(reply.Text, " ")
	}
	return code
}

func (c *client) send(args ...string) (brokertest.Reply, fate) {
	if c.conn == nil {
		return brokertest.Reply{}, refused
	}
	reply, err := within(replyTime, c.conn, args)
	if err != nil {
		c.hangUp()
		return reply, inDoubt
	}
	switch errorCode(reply) {
	case "READONLY", "UNBLOCKED", "MASTERDOWN", "LOADING":
		c.hangUp()
		return reply, refused
	case "", "NOGROUP", "BUSYGROUP":
	default:
		c.t.Errorf("%s answers %.200q with %v", c.node, args, reply)
	}
	return reply, answered
}

// perform records an operation, and reports whether it was answered. One that was refused has not happened.
func (c *client) perform(o operation) bool {
	called := int64(time.Since(c.diary.began))
	reply, fate := c.send(o.args...)
	returned := int64(time.Since(c.diary.began))
	switch {
	case fate == inDoubt && o.writes:
		c.history.add(c.id, o, called, returned, unknown)
	case fate != answered:
	case reply.Kind == brokertest.Error:
		c.history.add(c.id, o, called, returned, errorCode(reply))
	case o.outcome != nil:
		c.history.add(c.id, o, called, returned, o.outcome(reply))
		c.remember(o, reply)
	default:
		c.history.add(c.id, o, called, returned, reply.Text)
		c.remember(o, reply)
	}
	return fate == answered
}

func (c *client) remember(o operation, reply brokertest.Reply) {
	entries := entriesIn(reply)
	switch o.kind {
	case "GET", "INCR":
		c.seen[o.key] = sighting{value: reply.Text}
	case "XADD":
		entries = []sighting{{reply.Text, o.args[len(o.args)-1]}}
	case "XREADGROUP":
		if len(entries) > 0 {
			c.seen[o.key] = entries[0]
		}
	case "XACK":
		delete(c.seen, o.key)
	}
	for _, entry := range entries {
		if err := c.history.checkID(entry); err != nil {
			c.t.Error(err)
		}
	}
}

func (c *client) anyOperation(mayWrite bool) operation {
	f := pick(c.random, families...)
	key := c.history.keyOf(f)
	return f.choose(c.random, key, c.newValue(), c.seen[key], mayWrite)
}

func (c *client) work() {
	if c.connect() {
		c.perform(c.anyOperation(true))
	}
}

// witness reads from any node without asking for its role, and above all from one that is spared. Since it
// does not wait for one reply before the next read, a node that wakes up finds some that are new.
func (c *client) witness() {
	n, o := c.spared.Load(), c.anyOperation(false)
	if n == nil {
		n = pick(c.random, c.everyNode()...)
	}
	c.working.Go(func() {
		reader := c.newClient(c.id)
		defer reader.hangUp()
		if reader.dial(n) {
			reader.perform(o)
		}
	})
}
