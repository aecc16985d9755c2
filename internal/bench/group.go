package bench

import (
	"context"
	"errors"
	"strings"
	"time"
)

// startGroup runs three brokers as a replicated group, and returns the leader once both followers are with it.
func startGroup(ctx context.Context, c contender, parent string, timeout time.Duration) (leader *server, err error) {
	names := []string{"c", "b", "a"} // the first by name founds the group, and leads
	var peers []string
	for _, name := range names {
		addr, _, err := freePort()
		if err != nil {
			return nil, err
		}
		peers = append(peers, name+"="+addr)
	}
	c.replicated = false
	for _, name := range names {
		c.args = []string{"--node", name, "--peers", strings.Join(peers, ","), "--http-port", "0"}
		var next *server
		if next, err = startServer(ctx, c, parent, timeout); err != nil {
			break
		}
		if leader != nil {
			next.followers = []*server{leader}
		}
		leader = next
	}
	if err == nil {
		err = leader.awaitAnswer(ctx, "WAIT", "2", "0")
	}
	if err != nil && leader != nil {
		_, stopErr := leader.stop()
		return nil, errors.Join(err, stopErr)
	}
	return leader, err
}
