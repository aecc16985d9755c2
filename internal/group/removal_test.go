package group_test

import (
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestTheLastMemberStartsAloneRightAfterTheOtherWasRemoved(t *testing.T) {
	t.Parallel()
	for role, choose := range map[string]func(*brokertest.Group) string{
		"leader":   (*brokertest.Group).Leader,
		"follower": func(g *brokertest.Group) string { return g.Followers()[0] },
	} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			g := brokertest.PlanGroup(t, []string{"a", "b"})
			g.Start("a")
			g.Start("b")
			g.Settle()
			removed := choose(g)
			leaderOf(g).Dial().Expect("+OK", "GROUP", "REMOVE", removed)
			for _, node := range g.Nodes {
				node.Kill()
			}
			delete(g.Nodes, removed)
			for _, node := range g.Nodes {
				node.Restart()
			}
			leaderOf(g).Dial().Expect("+OK", "SET", "key", "value")
		})
	}
}
