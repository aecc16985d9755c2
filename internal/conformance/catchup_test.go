package conformance

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// CATCHUP_MB=5120 runs it at full size, and checks the memory of the two processes.
func TestANewMemberCatchesUpWhileTheGroupServes(t *testing.T) {
	t.Parallel()
	const small = 40
	megabytes, backlog := brokertest.EnvInt(t, "CATCHUP_MB", small), shape{keys: 1, size: 1 << 10}
	g := brokertest.StartGroup(t, brokertest.Steady...)
	leader := g.Nodes[g.Leader()]
	conn, jobs := leader.Dial(), megabytes<<20/backlog.size
	t.Logf("fill: %s", runPaced(t, conn, jobs, backlog.size, backlog.add))

	newcomer := g.Start("d")
	senderPeaks, receiverPeaks, start := watchPeaks(t, leader), watchPeaks(t, newcomer), time.Now()
	conn.Expect("+OK", "GROUP", "ADD", "d", g.Peers["d"])
	var served int
	var slowest time.Duration
	for learning := true; learning; learning = strings.Contains(conn.Do("GROUP", "MEMBERS").String(), "learner") {
		if time.Since(start) > brokertest.Patience*time.Duration(1+megabytes/1000) {
			t.Fatal("it does not catch up")
		}
		const round = 512
		sent, pushed, popped := time.Now(), jobs+served, served
		runPaced(t, conn, 2*round, backlog.size, func(n int) ([]string, func(reply) bool) {
			if n%2 == 1 {
				return backlog.take(popped + n/2)
			}
			args, _ := backlog.add(pushed + n/2)
			return args, func(r reply) bool { return r.Int() == int64(jobs+1) }
		})
		served, slowest = served+round, max(slowest, time.Since(sent))
	}
	t.Logf("it votes after %v; meanwhile %d jobs went in and out, the slowest round in %v", time.Since(start).Round(time.Millisecond), served, slowest)
	sender, receiver := senderPeaks.anonymous.Load()>>20, receiverPeaks.anonymous.Load()>>20
	if t.Logf("anonymous memory: %d MB on the leader, %d MB on the newcomer", sender, receiver); megabytes > small && max(sender, receiver) > 512 {
		t.Error("the snapshot was not streamed in bounded memory")
	}

	brokertest.Await(t, "the hand-over", func() bool { return conn.Do("FAILOVER", "TO", "d").Text == "OK" }) // d may seem offline for a moment
	if name := g.Leader(); name != "d" {
		t.Fatalf("%s leads", name)
	}
	conn = newcomer.Dial()
	conn.Expect(strconv.Itoa(jobs), "LLEN", "q0")
	t.Logf("drain: %s", runPaced(t, conn, jobs, backlog.size, func(n int) ([]string, func(reply) bool) { return backlog.take(served + n) }))
}
