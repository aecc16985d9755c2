package frameworks

import (
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

var sentinelClients = map[string]program{
	"go-redis":              {filepath.Join(tools, "goredis")},
	"redis-py":              python("redis_sentinel"),
	"redis-py, no back-off": python("redis_sentinel"),
	"ioredis":               node("ioredis-sentinel"),
	"BullMQ":                node("bullmq"),
}

// Each client has a producer and a worker, and none is restarted. BROKER_TEST_KILLS is how many leaders die.
func TestClientsFollowTheLeader(t *testing.T) {
	t.Parallel()
	kills := brokertest.EnvInt(t, "BROKER_TEST_KILLS", 1)
	for name, password := range map[string]string{"open": "", "password": "sesame"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := startGroup(t, password)
			pairs := g.startPairs()
			awaitWork(t, pairs)

			pauses := map[string][]time.Duration{}
			for range kills {
				leader := g.leader()
				killed := time.Now()
				leader.Kill()
				for name, at := range g.awaitWrites(pairs) {
					pauses[name] = append(pauses[name], at.Sub(killed).Round(time.Millisecond))
				}
				awaitWork(t, pairs)
				leader.Restart()
			}
			for _, name := range slices.Sorted(maps.Keys(pauses)) {
				sorted := slices.Sorted(slices.Values(pauses[name]))
				t.Logf("%-22s from kill -9 to an acknowledged write: median %v, longest %v, of %d", name, sorted[kills/2], sorted[kills-1], kills)
			}

			old := g.leader()
			brokertest.Await(t, "another leader after FAILOVER", func() bool {
				g.order("FAILOVER")
				return g.leader() != old
			})
			awaitWork(t, pairs)

			for _, p := range pairs {
				p.producer.kill()
			}
			for _, p := range pairs {
				g.expectNoLoss(p)
			}
		})
	}
}

func TestSentinelStopsWaitingForAnElectionThatDoesNotCome(t *testing.T) {
	t.Parallel()
	alone := brokertest.PlanGroup(t, []string{"a", "b", "c"}).Start("a").Dial()
	alone.Expect("nil-array", "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "broker")
	alone.Expect("/^MASTERDOWN/", "SENTINEL", "MASTER", "broker")
	alone.Expect("+OK", "MULTI")
	alone.Expect("+QUEUED", "SENTINEL", "MASTERS")
	alone.Expect("[[]]", "EXEC")
}

// A pair is the producer and the worker of one client.
type pair struct {
	name             string
	producer, worker *process
}

// awaitWork waits until each worker has run a job that was enqueued after the call.
func awaitWork(t *testing.T, pairs []pair) {
	t.Helper()
	now := int(time.Now().UnixMilli())
	for _, p := range pairs {
		if err := p.worker.until(func() bool { return p.worker.latest("ran") > now }); err != nil {
			t.Fatalf("%s does not carry on: %v", p.name, err)
		}
	}
}

// A group is three nodes, which may want a password.
type group struct {
	t        *testing.T
	nodes    []*brokertest.Server
	password string
}

func startGroup(t *testing.T, password string) *group {
	g := &group{t: t, password: password}
	names := []string{"a", "b", "c"}
	plan := brokertest.PlanGroup(t, names, "--requirepass", password, "--peer-secret", password)
	for _, name := range names {
		g.nodes = append(g.nodes, plan.Start(name))
	}
	return g
}

// do sends a command on a connection of its own, and reports whether it succeeded.
func (g *group) do(node *brokertest.Server, command ...string) (brokertest.Reply, bool) {
	client, err := brokertest.Dial(node.Addr)
	if err != nil {
		return brokertest.Reply{Text: err.Error()}, false
	}
	defer client.Close()
	if g.password != "" {
		_, _ = client.Do("AUTH", g.password) // or the command fails
	}
	reply, err := client.Do(command...)
	return reply, err == nil && reply.Kind != brokertest.Error
}

// order has the leader run a command that may be repeated, since a busy machine can bring about an election.
func (g *group) order(command ...string) {
	g.t.Helper()
	var reply brokertest.Reply
	if err := brokertest.Poll(func() (ok bool, _ error) {
		reply, ok = g.do(g.leader(), command...)
		return ok || strings.HasPrefix(reply.Text, "BUSYGROUP"), nil
	}); err != nil {
		g.t.Fatalf("%v: %s", command, reply.Text)
	}
}

// leader waits until all three nodes vote and name the same leader.
func (g *group) leader() (leader *brokertest.Server) {
	g.t.Helper()
	must(g.t, brokertest.Poll(func() (bool, error) {
		named := map[string]int{}
		for _, node := range g.nodes {
			quorum, _ := g.do(node, "SENTINEL", "CKQUORUM", "broker")
			if master, ok := g.do(node, "SENTINEL", "MASTER", "broker"); ok && strings.HasPrefix(quorum.Text, "OK 3") {
				named[net.JoinHostPort(master.Field("ip").Text, master.Field("port").Text)]++
			}
		}
		for _, leader = range g.nodes {
			if named[leader.Addr] == len(g.nodes) {
				return true, nil
			}
		}
		return false, nil
	}))
	return leader
}

func (g *group) env(stream string) []string {
	var addresses []string
	for _, node := range g.nodes {
		addresses = append(addresses, node.Addr)
	}
	return []string{"SENTINELS=" + strings.Join(addresses, ","), "PASSWORD=" + g.password, "STREAM=" + stream}
}

func (g *group) startPairs() (pairs []pair) {
	// The leader comes first among the Sentinels, so that clients lose both at once.
	leader := g.leader()
	i := slices.Index(g.nodes, leader)
	g.nodes[0], g.nodes[i] = leader, g.nodes[0]
	for name, client := range sentinelClients {
		g.order("XGROUP", "CREATE", name, "workers", "0", "MKSTREAM")
		p := pair{name, client.startWith(g.t, g.env(name), "feed"), client.startWith(g.t, g.env(name), "work")}
		p.producer.name, p.worker.name = name+" producer", name+" worker"
		pairs = append(pairs, p)
	}
	return pairs
}

// awaitWrites returns when each producer first had a job accepted that it enqueued after the call, and when
// the group first took a write from a client that tries every node without backing off.
func (g *group) awaitWrites(pairs []pair) map[string]time.Time {
	g.t.Helper()
	const anyNode = "any node"
	now, first := int(time.Now().UnixMilli()), map[string]time.Time{}
	takesWrite := func(node *brokertest.Server) bool {
		_, ok := g.do(node, "SET", "probe", "1")
		return ok
	}
	err := brokertest.Poll(func() (bool, error) {
		if first[anyNode].IsZero() && slices.ContainsFunc(g.nodes, takesWrite) {
			first[anyNode] = time.Now()
		}
		for _, p := range pairs {
			if first[p.name].IsZero() && p.producer.latest("accepted") > now {
				first[p.name] = time.Now()
			}
		}
		return len(first) > len(pairs), nil
	})
	if err != nil {
		g.t.Fatalf("writes resume only for %v: %v", slices.Sorted(maps.Keys(first)), err)
	}
	return first
}

// expectNoLoss checks that each accepted job runs. One that BullMQ took in a lost reply stays active until it
// is found stalled, after up to a minute, so it is enough that BullMQ holds it.
func (g *group) expectNoLoss(p pair) {
	g.t.Helper()
	accepted := p.producer.reported("accepted")
	var held, lost []int
	if p.name == "BullMQ" {
		audit := sentinelClients[p.name].startWith(g.t, g.env(p.name), "audit")
		audit.wait()
		held = audit.reported("held")
	}
	err := p.worker.until(func() bool {
		lost = without(accepted, slices.Concat(p.worker.reported("ran"), held))
		return len(lost) == 0
	})
	if err != nil {
		g.t.Fatalf("%s lost %d of %d jobs: %v\n%v", p.name, len(lost), len(accepted), err, lost)
	}
	g.t.Logf("%-22s %d accepted, %d run, %d held", p.name, len(accepted), len(p.worker.reported("ran")), len(held))
}
