package group_test

import (
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// A follower that has confirmed a write neither calls an election nor votes in one until the timeout is over.
func TestNoElectionComesBeforeTheTimeout(t *testing.T) {
	t.Parallel()
	g := brokertest.StartGroup(t, "--election-timeout", "1200")
	var leader *brokertest.Server
	var sent time.Time
	brokertest.Await(t, "a write", func() bool {
		leader, sent = g.Nodes[g.Leader()], time.Now()
		reply, _ := leader.Dial().Client.Do("SET", "k", "v")
		return reply.Text == "OK"
	})
	leader.Kill()
	if g.Leader(); time.Since(sent) < 1100*time.Millisecond { // the first tick may be an old one
		t.Errorf("another node leads after %v", time.Since(sent))
	}
}
