package failover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.org/broker/internal/brokertest"
)

// ledger is one list that grows through a whole run, and beyond the cache.
type ledger struct {
	acknowledged []string
	inDoubt      map[string]bool
}

func (c *client) keepLedger() {
	if !c.connect() {
		return
	}
	value, l := c.newValue(), &c.ledger
	switch _, fate := c.send("RPUSH", "ledger", value+strings.Repeat(" ", 2000)); fate {
	case answered:
		l.acknowledged = append(l.acknowledged, value)
	case inDoubt:
		if l.inDoubt == nil {
			l.inDoubt = map[string]bool{}
		}
		l.inDoubt[value] = true
	case refused:
	}
}

// checkLedger expects each acknowledged value once and in order, and each that is in doubt at most once.
func (r *run) checkLedger() {
	var reply brokertest.Reply
	r.await("the ledger is read", func() bool {
		reply = r.leader().ask(brokertest.Patience, "LRANGE", "ledger", "0", "-1")
		return reply.Kind == brokertest.Array
	})
	var found []string
	for _, element := range reply.Strings() {
		if value := strings.TrimSpace(element); r.ledger.inDoubt[value] {
			delete(r.ledger.inDoubt, value)
		} else {
			found = append(found, value)
		}
	}
	if len(found) == 0 || !slices.Equal(found, r.ledger.acknowledged) {
		r.t.Fatalf("the ledger holds\n%v\nbut these were acknowledged:\n%v", found, r.ledger.acknowledged)
	}
}

// A timer is over within shortTimer, or else not before the run is.
const shortTimer = 100 * time.Millisecond

// churn does what rests on timers, chance and policies. No model follows it, but all nodes must.
func (c *client) churn() {
	if !c.connect() {
		return
	}
	value, small := c.newValue(), strconv.Itoa(1+c.random.IntN(20))
	timer := strconv.FormatInt(pick(c.random, shortTimer/4, shortTimer, time.Hour).Milliseconds(), 10)
	commands := []string{
		"QPUSH jobs VALUE", "QPUSH jobs VALUE DELAY TIMER", "QPUSH jobs VALUE UNIQUE SMALL TIMER", "QLEASE 0.02 TIMER 1 jobs", "QLEASE 0.02 TIMER 1 jobs",
		"QREDRIVE jobs", "POLICY SET jobs BACKOFF SMALL MAX-DELIVERIES 2", "POLICY SET other:SMALL MAX-LEN VALUE", "POLICY DEL other:SMALL",
		"POLICY SET events ACK-WAIT 50 MAX-DELIVERIES 2", "XGROUP CREATE events workers 0 MKSTREAM", "XADD events * value VALUE",
		"XREADGROUP GROUP workers SMALL COUNT 2 STREAMS events >", "POLICY SET news CAPTURE events", "PUBLISH news VALUE",
		"SET expiring:SMALL VALUE PX TIMER", "HSETEX hash PX TIMER FIELDS 1 SMALL VALUE", "SADD set VALUE SMALL", "SPOP set",
		"EVAL redis.call('SET',KEYS[1],redis.call('TIME')[2]) 1 clock", "LINDEX ledger SMALL0", "BGSAVE SCHEDULE",
		"FUNCTION LOAD REPLACE LIBRARY", "PFADD counted VALUE", "PFCOUNT counted",
	}
	library := "#!lua name=library\nredis.register_function{function_name='version', callback=function() return " + value + " end, flags={'no-writes'}}"
	fillIn := strings.NewReplacer("VALUE", value, "SMALL", small, "TIMER", timer, "LIBRARY", library)
	for range 3 {
		args := strings.Fields(pick(c.random, commands...))
		for i, arg := range args {
			args[i] = fillIn.Replace(arg)
		}
		reply, _ := c.send(args...)
		if args[0] == "QLEASE" && len(reply.Elems) > 0 && c.random.IntN(2) == 0 {
			c.send(pick(c.random, "QACK", "QNACK"), "jobs", reply.Elems[0].Elems[1].Text)
		}
	}
}

// browse reads on followers too, where that must change nothing.
func (c *client) browse() {
	if c.conn == nil || c.random.IntN(20) == 0 {
		c.dial(pick(c.random, c.everyNode()...))
		c.send("READONLY")
	}
	c.send(strings.Fields(pick(c.random,
		"PFCOUNT counted", "HGETALL hash", "KEYS expiring:*", "GET expiring:1", "QINFO jobs", "QPENDING jobs", "XPENDING events workers",
		"XREAD BLOCK 50 STREAMS events $", "LRANGE ledger 0 20", "PUBLISH gossip hello",
	))...)
}

// checkTimersRing expects the last leader to end what earlier ones began, without a client's help.
func (r *run) checkTimersRing() {
	ask := func(args ...string) brokertest.Reply { return r.leader().ask(replyTime, args...) }
	r.await("no lease or delayed job is overdue", func() bool {
		page := ask("QPENDING", "jobs", "COUNT", "1000").Elems
		return len(page) == 2 && !slices.ContainsFunc(page[1].Elems, func(job brokertest.Reply) bool {
			return job.Field("due").Int() < time.Now().UnixMilli()
		})
	})
	r.await("no delivery has outlasted ACK-WAIT", func() bool {
		owned := func(entry brokertest.Reply) bool { return entry.Elems[1].Text != "" }
		policy := ask("POLICY", "GET", "events")
		return policy.Kind == brokertest.Array &&
			(!strings.Contains(strings.ToUpper(policy.String()), "ACK-WAIT") || !slices.ContainsFunc(ask("XPENDING", "events", "workers", "-", "+", "1000").Elems, owned))
	})
}

// checkNodesAgree allows for followers that lag, and for the last timers.
func (r *run) checkNodesAgree() {
	var difference string
	defer func() {
		if difference != "" {
			r.t.Log(difference)
		}
	}()
	r.await("all nodes hold the same data", func() bool {
		first := r.members[0].survey()
		for _, n := range r.members[1:] {
			for i, line := range n.survey() {
				if i >= len(first) || line != first[i] {
					difference = fmt.Sprintf("%s has %.4000s\n%s has %.4000s", n, line, r.members[0], first[min(i, len(first)-1)])
					return false
				}
			}
		}
		difference = ""
		return true
	})
}

// survey returns all of a node's data, as a line for each question. A failure differs from any other node's line.
func (n *node) survey() (lines []string) {
	c, err := brokertest.Dial(n.address)
	if err != nil {
		return []string{fmt.Sprint(n, err)}
	}
	defer c.Close()
	ask := func(unordered bool, args ...string) []string {
		reply, err := c.Do(args...)
		if unordered {
			slices.SortFunc(reply.Elems, func(a, b brokertest.Reply) int { return strings.Compare(a.Text, b.Text) })
		}
		if err != nil || reply.Kind == brokertest.Error {
			lines = append(lines, fmt.Sprint(n, args, reply, err))
		} else {
			lines = append(lines, fmt.Sprint(args, reply))
		}
		return append(reply.Strings(), reply.Text)
	}
	ask(false, "READONLY")
	ask(false, "POLICY", "LIST")
	if len(ask(false, "FUNCTION", "LIST", "WITHCODE")) > 1 {
		ask(false, "FCALL_RO", "version", "0")
	}
	keys := ask(true, "KEYS", "*")
	for _, key := range keys[:len(keys)-1] {
		ask(false, "PEXPIRETIME", key)
		switch ask(false, "TYPE", key)[0] {
		case "string":
			ask(false, "GET", key)
		case "list":
			ask(false, "LRANGE", key, "0", "-1")
			ask(false, "QPENDING", key, "COUNT", "1000")
		case "stream":
			ask(false, "XINFO", "STREAM", key, "FULL", "COUNT", "0")
		case "hash":
			ask(true, "HGETALL", key)
		case "set":
			ask(true, "SMEMBERS", key)
		}
	}
	return lines
}
