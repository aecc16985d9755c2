package conformance

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// TestReplicasSeeJobs has replicas follow what only the broker has: leases, delays, policies and their timers.
func TestReplicasSeeJobs(t *testing.T) {
	t.Parallel()
	first, last := brokertest.EnvRange(t, "REPLICA_SEEDS", "1")
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			broker := brokertest.Start(t, command("--notify-keyspace-events", "Ex", [][]string{nil, strained}[seed%2])...)
			l := &jobLoad{generator: &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 3))}, conn: broker.Dial()}
			for _, policy := range [][]string{
				{"list:b", "MAX-DELIVERIES", "3", "BACKOFF", "2", "DEAD-LETTER", "list:dead"},
				{"list:c", "MAX-DELIVERIES", "2", "DEAD-LETTER", "list:dead"},
				{"stream:*", "ACK-WAIT", "10", "MAX-DELIVERIES", "3", "BACKOFF", "2", "CONSUMER-IDLE", "30"},
				{"stream:b", "MAX-AGE", "40"},
				{"news", "CAPTURE", "stream:a"},
				{"__keyevent@0__:expired", "CAPTURE", "expiries"},
			} {
				l.conn.Expect("+OK", command("POLICY", "SET", policy)...)
			}
			const rounds = 5
			steps := brokertest.EnvInt(t, "REPLICA_STEPS", 1600) / 4
			l.run(steps)
			replicas := []*brokertest.Server{startStrictReplica(t, broker), brokertest.Start(t, replicaOf(broker)...)}
			for range rounds {
				l.run(steps)
				expectSameContents(t, fmt.Sprint("REPLICA_SEEDS=", seed), broker, replicas...)
			}
			if full := infoField(broker, "sync_full"); full != "2" {
				t.Errorf("two replicas took %s full syncs", full)
			}
		})
	}
}

type jobLoad struct {
	*generator
	conn     *brokertest.Conn
	receipts [][]string // each after its key
	serial   int
}

func (l *jobLoad) do(parts ...any) reply { return l.conn.Do(command(parts...)...) }

func (l *jobLoad) run(steps int) {
	for range steps {
		l.serial++
		l.choose([]choice{
			{10, l.listStep},
			{6, l.streamStep},
			{1, func() { l.do("CL.THROTTLE", "limit", 5, 100, 1) }},
			{1, func() { l.do("SET", "brief", l.serial, "PX", 2) }},
			{1, func() { time.Sleep(time.Millisecond) }}, // or no timer would ring on a fast machine
		})
	}
}

func (l *jobLoad) listStep() {
	lists := []string{"list:a", "list:b", "list:c", "list:dead"}
	key, other := l.pick(lists...), l.pick(lists...)
	l.choose([]choice{
		{8, func() { l.do(l.pick("LPUSH", "RPUSH"), key, numbered(fmt.Sprint(l.serial, "."), l.between(1, 8))) }},
		{8, func() {
			l.do("QPUSH", key, l.serial, l.maybe(60, "DELAY", l.between(1, 20)), l.maybe(20, "UNIQUE", l.between(1, 3), 5))
		}},
		{12, func() {
			l.do("MULTI") // so that it does not wait
			l.do("QLEASE", 0, l.between(1, 15), 2, key, other, "COUNT", l.between(1, 12))
			for _, job := range l.do("EXEC").Elems[0].Elems {
				l.receipts = append(l.receipts[max(len(l.receipts)-20, 0):], job.Strings()[:2])
			}
		}},
		{10, func() {
			if len(l.receipts) > 0 {
				l.do(l.pick("QACK", "QNACK", "QNACK"), oneOf(l.generator, l.receipts...))
			}
		}},
		{2, func() { l.do("QREDRIVE", key, "COUNT", l.between(1, 20)) }},
		{3, func() { l.do(l.pick("LPOP", "RPOP"), key, l.between(1, 30)) }},
		{2, func() { l.do("LMOVE", key, other, l.pick("LEFT", "RIGHT"), l.pick("LEFT", "RIGHT")) }},
		{1, func() { l.do("LREM", key, 0, l.do("LINDEX", key, 1).Text) }},
		{2, func() { l.do("PEXPIREAT", key, farFuture) }},
		{1, func() { l.do("RENAME", key, other) }},
		{1, func() { l.do("COPY", key, other, "REPLACE", l.maybe(50, "DB", 1)) }},
	})
}

func (l *jobLoad) streamStep() {
	key, group := l.pick("stream:a", "stream:b", "stream:c"), l.pick("g", "h")
	l.choose([]choice{
		{8, func() { l.do("XADD", key, "*", "n", l.serial) }},
		{5, func() { l.do("XDELAY", key, "DELAY", l.between(0, 20), "n", l.serial) }},
		{3, func() { l.do("PUBLISH", "news", l.serial) }},
		{2, func() { l.do("XGROUP", "CREATE", key, group, 0) }},
		{12, func() {
			read := l.do("XREADGROUP", "GROUP", group, l.pick("ann", "bob", "cat"), "COUNT", l.between(1, 5), "STREAMS", key, ">")
			if len(read.Elems) == 0 {
				return
			}
			for _, entry := range read.Elems[0].Elems[1].Elems {
				switch id := entry.Elems[0].Text; l.IntN(6) {
				case 0, 1:
					l.do("XACK", key, group, id)
				case 2:
					l.do("XNACK", key, group, l.pick("FAIL", "FATAL", "SILENT"), "IDS", 1, id)
				case 3:
					l.do("XDEL", key, id)
				}
			}
		}},
		{2, func() { l.do("QREDRIVE", key) }},
		{1, func() { l.do("DEL", "stream:c") }},
	})
}
