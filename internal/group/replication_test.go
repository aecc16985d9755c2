package group_test

import (
	"net"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// steadyGroup is for a test that needs no election.
func steadyGroup(t *testing.T, flags ...string) *brokertest.Group {
	t.Helper()
	return brokertest.StartGroup(t, append(flags, brokertest.Steady...)...)
}

// failOver asks again while the heir has been silent for too long, as on a busy machine.
func failOver(t *testing.T, admin *brokertest.Conn, args ...string) {
	t.Helper()
	eventually(t, "a failover", func() bool { return admin.Do(append([]string{"FAILOVER"}, args...)...).Text == "OK" })
}

// freeze returns once a node has stopped. Its threads can run on for a while after the signal.
func freeze(t *testing.T, node *brokertest.Server) {
	t.Helper()
	must(t, syscall.Kill(node.Pid, syscall.SIGSTOP))
	_, err := syscall.Wait4(node.Pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
}

func leaderOf(g *brokertest.Group) *brokertest.Server { return g.Nodes[g.Leader()] }

func followerOf(g *brokertest.Group) *brokertest.Server { return g.Nodes[g.Followers()[0]] }

func reader(node *brokertest.Server) *brokertest.Conn {
	c := node.Dial()
	c.Expect("+OK", "READONLY")
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if err := brokertest.Poll(func() (bool, error) { return holds(), nil }); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func expectError(t *testing.T, c *brokertest.Conn, part string, args ...string) {
	t.Helper()
	if reply := c.Do(args...); reply.Kind != brokertest.Error || !strings.Contains(reply.Text, part) {
		t.Fatalf("%v: got %v, want an error with %q", args, reply, part)
	}
}

func expectNext(t *testing.T, c *brokertest.Conn, want string) {
	t.Helper()
	reply, err := c.Receive()
	if must(t, err); strings.Join(reply.Strings(), "|") != want {
		t.Fatalf("got %v, want %s", reply, want)
	}
}

// everywhere checks a read on each node, once they have all caught up.
func everywhere(g *brokertest.Group, want string, args ...string) {
	g.Settle()
	for _, node := range g.Nodes {
		reader(node).Expect(want, args...)
	}
}

func TestFollowersHaveTheLeadersWritesAndTakeNoneOfTheirOwn(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	leader, follower := leaderOf(g).Dial(), followerOf(g).Dial()
	leader.Expect("2", "RPUSH", "jobs", "a", "b")
	leader.Expect("3", "EVAL", "return redis.call('RPUSH', KEYS[1], 'c')", "1", "jobs")
	leader.Do("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function{function_name='f', callback=function() return 7 end, flags={'no-writes'}}")
	everywhere(g, `["a" "b" "c"]`, "LRANGE", "jobs", "0", "-1")
	everywhere(g, "7", "FCALL_RO", "f", "0")

	expectError(t, follower, "Send READONLY", "LLEN", "jobs")
	follower.Expect("+OK", "READONLY")
	for _, write := range [][]string{{"LPOP", "jobs"}, {"BRPOP", "jobs", "0"}, {"EVAL", "return redis.call('DEL', 'jobs')", "0"}, {"GROUP", "REMOVE", "a"}} {
		expectError(t, follower, "READONLY", write...)
	}

	must(t, follower.Send("XREAD", "BLOCK", "0", "STREAMS", "events", "0"))
	leader.Do("XADD", "events", "1-1", "k", "v")
	if reply, err := follower.Receive(); err != nil || !strings.Contains(reply.String(), "1-1") {
		t.Fatalf("a blocked reader got %v, %v", reply, err)
	}

	leader.Expect("+OK", "SET", "brief", "x", "PX", "20")
	eventually(t, "the leader's expiry reaches a follower", func() bool { return follower.Do("DBSIZE").Int() == 2 && leader.Do("DBSIZE").Int() == 2 })
	leader.Expect("2", "WAIT", "2", "0")
	leader.Expect("+OK", "SAVE")
}

func TestAMessageFromAnyNodeReachesAll(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	var subscribers []*brokertest.Conn
	for _, node := range g.Nodes {
		c := node.Dial()
		c.Do("SUBSCRIBE", "news")
		c.Do("SSUBSCRIBE", "local")
		subscribers = append(subscribers, c)
	}
	for name, node := range g.Nodes {
		c := node.Dial()
		c.Expect("1", "PUBLISH", "news", name)
		c.Expect("1", "SPUBLISH", "local", name)
		for _, subscriber := range subscribers {
			expectNext(t, subscriber, "message|news|"+name)
			expectNext(t, subscriber, "smessage|local|"+name)
		}
	}
}

func TestAnotherNodeLeadsAfterAKillAndSentinelClientsHearOfIt(t *testing.T) {
	t.Parallel()
	g := brokertest.StartGroup(t)
	old, watcher := leaderOf(g), followerOf(g).Dial()
	address := func(node *brokertest.Server) string {
		host, port, _ := net.SplitHostPort(node.Addr)
		return host + " " + port
	}
	watcher.Expect(`["`+strings.ReplaceAll(address(old), " ", `" "`)+`"]`, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "broker")
	if master := watcher.Do("SENTINEL", "MASTER", "broker"); master.Field("flags").Text != "master" || master.Field("quorum").Text != "2" {
		t.Fatalf("the master is %v", master)
	}
	expectError(t, watcher, "No such master", "SENTINEL", "REPLICAS", "other")
	watcher.Do("SUBSCRIBE", "+switch-master")
	old.Dial().Expect("1", "LPUSH", "jobs", "before")

	old.Kill()
	next := leaderOf(g)
	expectNext(t, watcher, "message|+switch-master|broker "+address(old)+" "+address(next))
	next.Dial().Expect("2", "LPUSH", "jobs", "after")
	old.Restart()
	everywhere(g, `["after" "before"]`, "LRANGE", "jobs", "0", "-1")

	for _, node := range g.Nodes {
		node.Kill()
	}
	for _, node := range g.Nodes {
		node.Restart()
	}
	everywhere(g, `["after" "before"]`, "LRANGE", "jobs", "0", "-1")
}

func TestADeposedLeaderAnswersNothingAndDiscardsWhatItRan(t *testing.T) {
	t.Parallel()
	g := brokertest.StartGroup(t)
	old, others := leaderOf(g), g.Followers()
	writer, blocked, observer := old.Dial(), old.Dial(), old.Dial()
	writer.Expect("+OK", "SET", "key", "committed")
	must(t, blocked.Send("BRPOP", "jobs", "0"))
	for _, name := range others {
		g.Nodes[name].Kill()
	}
	must(t, writer.SendRaw(brokertest.Encode([]string{"SET", "key", "lost"}, []string{"LPUSH", "jobs", "lost"}, []string{"BGSAVE"})))
	must(t, observer.Send("GET", "key"))
	for _, c := range []*brokertest.Conn{writer, blocked, observer} {
		if reply, err := c.Receive(); !brokertest.IsClosed(err) && !strings.HasPrefix(reply.Text, "READONLY") {
			t.Fatalf("a leader without a majority answered %v, %v", reply, err)
		}
	}
	alone := reader(old)
	eventually(t, "it goes back to what was committed", func() bool { return alone.Do("GET", "key").Text == "committed" })

	freeze(t, old)
	stopped := g.Nodes
	g.Nodes = map[string]*brokertest.Server{others[0]: stopped[others[0]], others[1]: stopped[others[1]]}
	for _, node := range g.Nodes {
		node.Restart()
	}
	leaderOf(g).Dial().Expect("1", "LPUSH", "jobs", "new")
	must(t, syscall.Kill(old.Pid, syscall.SIGCONT))
	g.Nodes = stopped
	everywhere(g, `"committed"`, "GET", "key")
	old.Kill()
	old.Restart()
	everywhere(g, `["new"]`, "LRANGE", "jobs", "0", "-1")
}

func TestFailoverLeavesNoWriteInDoubt(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	old, heir := leaderOf(g), g.Followers()[1]
	writer, acknowledged := old.Dial(), make(chan int64)
	writer.Expect("1", "INCR", "count")
	go func() {
		last := int64(1)
		for reply, err := writer.Client.Do("INCR", "count"); err == nil; reply, err = writer.Client.Do("INCR", "count") {
			last = reply.Int()
		}
		acknowledged <- last
	}()
	admin := old.Dial()
	expectError(t, admin, "not a member", "FAILOVER", "TO", "nobody")
	failOver(t, admin, "TO", heir)
	everywhere(g, `"`+strconv.FormatInt(<-acknowledged, 10)+`"`, "GET", "count")
	if g.Leader() != heir || strings.Contains(old.Log(), `"discards_writes":true`) {
		t.Fatalf("%s leads instead of %s, or writes were discarded:\n%s", g.Leader(), heir, old.Log())
	}

	g.Nodes[heir].Stop()
	if !strings.Contains(g.Nodes[heir].Log(), "no longer leading") {
		t.Fatal("a leader that was stopped did not hand over")
	}
}

// Raft counts its patience in ticks, which a paused leader misses, so it is still waiting when FAILOVER gives up.
func TestAFailoverThatTimesOutLeavesTheLeaderItsClients(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	leader, heir := leaderOf(g), g.Followers()[0]
	admin, writer := leader.Dial(), leader.Dial()
	freeze(t, g.Nodes[heir])
	defer g.Nodes[heir].Kill()
	must(t, admin.Send("FAILOVER", "TO", heir))
	time.Sleep(200 * time.Millisecond)
	freeze(t, leader)
	time.Sleep(200 * time.Millisecond)
	must(t, syscall.Kill(leader.Pid, syscall.SIGCONT))
	writer.Expect("1", "INCR", "count")
}

func TestAMemberThatMissedMoreThanTheLogKeepsGetsASnapshot(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t, "--checkpoint-size", "1mb")
	away, job := followerOf(g), strings.Repeat("x", 1<<20)
	away.Stop()
	leader := leaderOf(g).Dial()
	for range 40 {
		leader.Do("RPUSH", "jobs", job)
	}
	leader.Expect("+OK", "SAVE")
	away.Restart()
	everywhere(g, "40", "LLEN", "jobs")
	if strings.Count(away.Log(), "receiving a snapshot") > 1 {
		t.Fatal("the leader did not keep its log for a member that was away")
	}

	away.Stop()
	for range 40 {
		leader.Do("RPUSH", "jobs", job)
	}
	heir := g.Nodes[g.Followers()[0]]
	if heir == away {
		heir = g.Nodes[g.Followers()[1]]
	}
	g.Settle()
	heir.Dial().Expect("+OK", "SAVE")
	failOver(t, leader)
	before := strings.Count(away.Log(), "receiving a snapshot")
	away.Restart()
	everywhere(g, "80", "LLEN", "jobs")
	if strings.Count(away.Log(), "receiving a snapshot") == before {
		t.Fatal("no snapshot was needed")
	}
	away.Kill()
	away.Restart()
	everywhere(g, "79", "LPOS", "jobs", job, "RANK", "-1")
}
