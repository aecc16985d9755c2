package conformance

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// role names one of the connections that each side has.
type role string

const (
	mainConn      role = "main"
	rivalConn     role = "rival"     // writes between a WATCH and its EXEC
	waiterConn    role = "waiter"    // blocks
	listenerConn  role = "listener"  // subscribes at random
	eventsConn    role = "events"    // receives the keyspace events
	inspectorConn role = "inspector" // compares the whole state
)

var roles = []role{mainConn, rivalConn, waiterConn, listenerConn, eventsConn, inspectorConn}

// side is one of the two servers.
type side struct {
	server *brokertest.Server
	conns  map[role]*brokertest.Client
}

// pair does everything to both servers, and fails the test at the first difference.
type pair struct {
	t             *testing.T
	title         string
	protocol      int
	broker, redis side
	history       history
	normalizers   map[string]normalizer
	queued        [][]string // the commands of the open transaction
	prefix        []string   // goes before each command of the main connection

	// slowest is the longest that an exchange has taken. The two servers read the clock for the same command
	// at most this far apart, which bounds how much their times may differ however slow the machine is.
	slowest time.Duration
}

func newPair(t *testing.T, title string, protocol int, broker, redis *brokertest.Server) *pair {
	p := &pair{t: t, title: title, protocol: protocol, broker: side{server: broker}, redis: side{server: redis}}
	p.history.keys = allKeys(families)
	p.normalizers = map[string]normalizer{"EXEC": p.normalizeExec}
	for _, f := range families {
		maps.Copy(p.normalizers, f.normalizers)
	}
	p.connect()
	return p
}

func (p *pair) connect() {
	for _, s := range []*side{&p.broker, &p.redis} {
		s.conns = map[role]*brokertest.Client{}
		for _, r := range roles {
			conn := s.server.Dial()
			conn.Expect("<any>", command("HELLO", p.protocol)...)
			s.conns[r] = conn.Client
		}
		if s.server.IsRedis() {
			// Time-outs are to fire promptly.
			s.server.Dial().Expect("+OK", "CONFIG", "SET", "hz", "500")
		}
	}
	p.on(eventsConn, "PSUBSCRIBE", "__key*")
}

// restart ends the broker and starts it again. Redis runs on, but loses its connections' state too.
func (p *pair) restart(how string, end func(*brokertest.Server)) {
	p.compareMessages(listenerConn)
	for _, r := range roles {
		p.on(r, "RESET")
	}
	p.history.note("restart after " + how)
	end(p.broker.server)
	p.broker.server.Restart()
	for _, r := range roles {
		p.broker.conns[r].Close()
		p.redis.conns[r].Close()
	}
	p.connect()
}

// checkpoint sends SAVE or BGSAVE to the broker alone. It may refuse if it is still busy with the last one.
func (p *pair) checkpoint(name string) {
	p.history.note(name)
	got, err := p.broker.conns[inspectorConn].Do(name)
	if err != nil || got.Kind == brokertest.Error && !strings.Contains(got.Text, "in progress") {
		p.fail("%s: %v %v", name, got, err)
	}
}

// on runs a command on one connection of each side, and returns the reply that both gave.
func (p *pair) on(r role, parts ...any) reply {
	args := command(parts...)
	sent := args
	if r == mainConn {
		sent = slices.Concat(p.prefix, args)
	}
	got := p.compare(r, sent, func(s side) (reply, error) {
		got, err := s.conns[r].Do(sent...)
		return p.normalize(args, got), err
	})
	if args[0] == "EXEC" || args[0] == "DISCARD" {
		p.queued = nil
	} else if isQueued(got) {
		p.queued = append(p.queued, args)
	}
	return got
}

func isQueued(r reply) bool { return r.Kind == brokertest.Simple && r.Text == "QUEUED" }

// compare runs an exchange, which the history lists as args, with each side, and returns Redis's result.
func (p *pair) compare(r role, args []string, exchange func(side) (reply, error)) reply {
	p.history.add(r, args)
	start := time.Now()
	want, err := exchange(p.redis)
	if err != nil {
		p.fail("Redis: %v", err)
	}
	got, err := exchange(p.broker)
	if err != nil {
		p.fail("broker: %v\n redis: %.1000s", err, want)
	}
	p.slowest = max(p.slowest, time.Since(start))

	// An idle time is the difference of two readings of the clock.
	const clockGrain = 20 * time.Millisecond
	if d := firstDifference(got, want, 2*p.slowest+clockGrain); d != nil {
		p.fail("%s\nbroker: %.1500s\n redis: %.1500s", d, printable(got), printable(want))
	}
	return want
}

// compareMessages sends the commands on a subscriber's connection, and compares all that it has received.
func (p *pair) compareMessages(r role, commands ...[]string) {
	const marker = "end of messages"
	request := brokertest.Encode(append(commands, []string{"PING", marker})...)
	p.compare(r, slices.Concat(commands...), func(s side) (reply, error) {
		received := reply{Kind: brokertest.Array}
		err := s.conns[r].SendRaw(request)
		for err == nil {
			var next reply
			if next, err = s.conns[r].Receive(); next.Text == marker || next.Field("pong").Text == marker {
				break
			}
			received.Elems = append(received.Elems, next)
		}
		return normalizeMessages(received), err
	})
}

func (p *pair) normalize(args []string, r reply) reply {
	if normalize := p.normalizers[args[0]]; normalize != nil && r.Kind != brokertest.Error && !isQueued(r) {
		normalize(args, &r)
	}
	return r
}

func (p *pair) normalizeExec(_ []string, r *reply) {
	for i := range min(len(r.Elems), len(p.queued)) {
		r.Elems[i] = p.normalize(p.queued[i], r.Elems[i])
	}
}

func (p *pair) fail(format string, args ...any) {
	p.t.Fatalf("%s\n%s"+format, append([]any{p.title, p.history.report()}, args...)...)
}
