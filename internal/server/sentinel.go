package server

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/group"
	"example.org/broker/keyspace"
)

const (
	asksForRoles = command.NoScript | command.Loading | command.Stale

	// electionWait outlasts an election, and ends before clients' usual read timeouts.
	electionWait = 2 * time.Second
	electionPoll = 10 * time.Millisecond
)

// Every node answers as a Sentinel that watches one master: the leader.
var sentinelCommands = family{Group: "sentinel", Category: "connection", Commands: []def{
	{Name: "sentinel", Summary: "Tells Sentinel clients where the group's leader is.", Arity: -2},
	{
		Name: "sentinel|get-master-addr-by-name", Syntax: "name", Summary: "Tells the leader's host and port, or null if none is elected within two seconds.",
		Arity: 3, Flags: asksForRoles, Run: asSentinel(afterElection((*client).sentinelAddress)),
	},
	{Name: "sentinel|masters", Summary: "Describes the leader, in a list.", Arity: 2, Flags: asksForRoles, Run: asSentinel(afterElection((*client).sentinelMasters))},
	{Name: "sentinel|master", Syntax: "name", Summary: "Describes the leader.", Arity: 3, Flags: asksForRoles, Run: asSentinel(afterElection((*client).sentinelMaster))},
	{Name: "sentinel|replicas", Syntax: "name", Summary: "Describes the followers.", Arity: 3, Flags: asksForRoles, Run: asSentinel((*client).sentinelReplicas)},
	{Name: "sentinel|slaves", Syntax: "name", Summary: "The older name of SENTINEL REPLICAS.", Arity: 3, Flags: asksForRoles, Run: asSentinel((*client).sentinelReplicas)},
	{Name: "sentinel|sentinels", Syntax: "name", Summary: "Describes the other nodes, which answer as this one does.", Arity: 3, Flags: asksForRoles, Run: asSentinel((*client).sentinelOthers)},
	{Name: "sentinel|ckquorum", Syntax: "name", Summary: "Checks that a majority is online.", Arity: 3, Flags: asksForRoles, Run: asSentinel((*client).sentinelQuorum)},
	{
		Name: "sentinel|failover", Syntax: "name", Summary: "FAILOVER, on the leader.",
		Arity: 3, Flags: changesGroup, Run: asSentinel(func(c *client, _ group.Status) error { return c.handOver("") }),
	},
}}

type sentinelAnswer func(*client, group.Status) error

// asSentinel makes a subcommand of SENTINEL out of its answer for the group.
func asSentinel(answer sentinelAnswer) func(*client) error {
	return func(c *client) error {
		s, args := c.server, c.call.Args
		switch c.anyRole = true; {
		case s.group == nil:
			return errNoGroup
		case len(args) < 3 || string(args[2]) == s.config.Group.Name:
			return answer(c, s.group.Status())
		case command.Is(args[1], "GET-MASTER-ADDR-BY-NAME"):
			c.out.NullArray()
			return nil
		}
		return command.Error("ERR No such master with that name")
	}
}

// afterElection holds an answer back while no leader is online. A client that is sent to a dead leader, or to
// none, uses up its retries or backs off for longer than the election takes.
func afterElection(answer sentinelAnswer) sentinelAnswer {
	return func(c *client, status group.Status) error {
		if status.Leader != nil && status.Leader.Online || !c.call.CanBlock {
			return answer(c, status)
		}
		c.wait.answer = func() {
			if err := answer(c, c.server.group.Status()); err != nil {
				c.replyError(err)
			}
		}
		return c.call.Block(keyspace.Wait{Timeout: electionWait, RetryAt: c.server.Keyspace.Now + electionPoll.Milliseconds()})
	}
}

func (c *client) sentinelAddress(status group.Status) error {
	if status.Leader == nil {
		c.out.NullArray()
	} else {
		c.out.Strings(splitAddress(status.Leader.Announce))
	}
	return nil
}

func splitAddress(address string) (host, port string) {
	host, port, _ = net.SplitHostPort(address) // the settings have checked it
	return host, port
}

func (c *client) sentinelMasters(status group.Status) error {
	if status.Leader == nil {
		c.out.Array(0)
		return nil
	}
	c.out.Array(1)
	return c.sentinelMaster(status)
}

func (c *client) sentinelMaster(status group.Status) error {
	if status.Leader == nil {
		return errNoLeader
	}
	others := strconv.Itoa(len(status.Members) - 1)
	c.describeNode(c.server.config.Group.Name, "master", *status.Leader, "role-reported", "master",
		"config-epoch", strconv.FormatUint(status.Term, 10), "num-slaves", others, "num-other-sentinels", others, "quorum", strconv.Itoa(status.Majority))
	return nil
}

func (c *client) sentinelReplicas(status group.Status) error {
	link, host, port := "err", "?", "0"
	if status.Leader != nil {
		link = "ok"
		host, port = splitAddress(status.Leader.Announce)
	}
	followers := reachedBut(status, func(m group.MemberStatus) bool { return m.Leads || m.Learner })
	c.out.Array(len(followers))
	for _, m := range followers {
		c.describeNode(m.Announce, "slave", m, "role-reported", "slave",
			"master-link-status", link, "master-host", host, "master-port", port, "slave-repl-offset", strconv.FormatUint(m.Applied, 10))
	}
	return nil
}

func (c *client) sentinelOthers(status group.Status) error {
	others := reachedBut(status, func(m group.MemberStatus) bool { return m.Self })
	c.out.Array(len(others))
	for _, m := range others {
		c.describeNode(m.Name, "sentinel", m)
	}
	return nil
}

// reachedBut returns the members whose address for clients is known, with exceptions.
func reachedBut(status group.Status, except func(group.MemberStatus) bool) []group.MemberStatus {
	return slices.DeleteFunc(slices.Clone(status.Members), func(m group.MemberStatus) bool { return m.Announce == "" || except(m) })
}

func (c *client) describeNode(name, flags string, m group.MemberStatus, more ...string) {
	if !m.Online {
		flags = "s_down," + flags + ",disconnected"
	}
	host, port := splitAddress(m.Announce)
	fields := append([]string{"name", name, "ip", host, "port", port, "runid", m.RunID, "flags", flags}, more...)
	c.out.Map(len(fields) / 2)
	for _, text := range fields {
		c.out.String(text)
	}
}

func (c *client) sentinelQuorum(status group.Status) error {
	online := 0
	for _, m := range status.Members {
		if m.Online && !m.Learner {
			online++
		}
	}
	if online < status.Majority {
		return command.Errorf("NOQUORUM %d usable Sentinels. A majority is %d", online, status.Majority)
	}
	c.out.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", online))
	return nil
}

// noteLeader follows any change of the leader or the members. This node's own subscribers hear of a new
// leader as they would from a Sentinel.
func (s *Server) noteLeader() {
	g, status := s.group, s.group.Status()
	if g.leader = ""; status.Leader == nil {
		return
	}
	if slices.ContainsFunc(status.Members, func(m group.MemberStatus) bool { return m.Self && !m.Learner }) {
		s.forgetDamaged()
	}
	if g.leader = status.Leader.Announce; g.leader == g.announced {
		return
	}
	s.log.Info().Str("leader", status.Leader.Name).Uint64("term", status.Term).Msg("the group has a leader")
	oldHost, oldPort := splitAddress(g.leader)
	if g.announced != "" {
		oldHost, oldPort = splitAddress(g.announced)
	}
	host, port := splitAddress(g.leader)
	s.hub.Publish([]byte("+switch-master"), []byte(strings.Join([]string{s.config.Group.Name, oldHost, oldPort, host, port}, " ")))
	g.announced = g.leader
}
