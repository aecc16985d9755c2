package brokertest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// Steady are flags for a group whose leader must stay the leader. By default a busy machine can bring about an election.
var Steady = []string{"--election-timeout", "5000"}

// Group is the brokers of one replicated group.
type Group struct {
	Nodes map[string]*Server
	// Peers has the address of each node's peer port.
	Peers map[string]string

	t     testing.TB
	flags []string
}

// StartGroup runs the nodes a, b and c with the given flags, and returns once one leads and all have the data.
func StartGroup(t testing.TB, flags ...string) *Group {
	t.Helper()
	g := PlanGroup(t, []string{"a", "b", "c"}, flags...)
	for name := range g.Peers {
		g.Start(name)
	}
	g.Settle()
	return g
}

// PlanGroup chooses the addresses of some nodes, and starts none.
func PlanGroup(t testing.TB, names []string, flags ...string) *Group {
	t.Helper()
	g := &Group{Nodes: map[string]*Server{}, Peers: map[string]string{}, t: t, flags: flags}
	for _, name := range names {
		g.Peers[name] = ReservedAddr(t)
	}
	return g
}

// Flags returns those that make a broker the node with a name, which gets an address if it is new.
func (g *Group) Flags(name string) []string {
	if g.Peers[name] == "" {
		g.Peers[name] = ReservedAddr(g.t)
	}
	var peers []string
	for name, address := range g.Peers {
		peers = append(peers, name+"="+address)
	}
	return slices.Concat([]string{"--node", name, "--peers", strings.Join(peers, ",")}, g.flags)
}

// Start runs a node on a fresh directory.
func (g *Group) Start(name string, flags ...string) *Server {
	g.t.Helper()
	g.Nodes[name] = start(g.t, "", slices.Concat(g.Flags(name), flags))
	return g.Nodes[name]
}

// Leader waits until one of the running nodes takes writes, and returns its name.
func (g *Group) Leader() (name string) {
	g.t.Helper()
	Await(g.t, "a leader", func() bool {
		for name = range g.Nodes {
			if info := g.Nodes[name].Replication(); info["role"] == "master" && info["group_leader"] == name {
				return true
			}
		}
		return false
	})
	return name
}

// Followers returns the names of the other nodes, in order.
func (g *Group) Followers() []string {
	g.t.Helper()
	leader := g.Leader()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.Nodes)), func(name string) bool { return name == leader })
}

// Settle waits until each running node votes, and has applied all that the leader had committed.
func (g *Group) Settle() {
	g.t.Helper()
	var committed, applied uint64
	_, _ = fmt.Sscan(g.Nodes[g.Leader()].Replication()["group_commit_index"], &committed)
	for name, node := range g.Nodes {
		Await(g.t, name+" catching up", func() bool {
			info := node.Replication()
			_, err := fmt.Sscan(info["group_applied_index"], &applied)
			votes := slices.ContainsFunc(slices.Collect(maps.Values(info)), func(line string) bool {
				return strings.HasPrefix(line, "name="+name+",") && !strings.Contains(line, "role=learner")
			})
			return node.process == nil || err == nil && applied >= committed && votes && info["group_leader"] != ""
		})
	}
}

// Replication returns the fields of INFO replication, or none if the server does not answer.
func (s *Server) Replication() map[string]string {
	fields := map[string]string{}
	if s.process == nil {
		return fields
	}
	client, err := Dial(s.Addr)
	if err != nil {
		return fields
	}
	defer client.Close()
	reply, _ := client.Do("INFO", "replication")
	for line := range strings.Lines(reply.Text) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), ":"); found {
			fields[name] = value
		}
	}
	return fields
}
