package server

import (
	"net"
	"strconv"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/group"
	"example.org/broker/keyspace"
)

const (
	changesGroup = command.Admin | command.NoScript | command.NoMulti | command.Stale

	errNoGroup command.Error = "ERR This broker is a single node: it was started without --node and --peers."
)

var groupCommands = family{Group: "server", Commands: []def{
	{Name: "group", Summary: "Shows and changes the members of a replicated group.", Arity: -2},
	{
		Name: "group|members", Summary: "Describes each member, as this node sees it.",
		Arity: 2, Flags: asksForRoles | command.Dangerous, Run: (*client).groupMembers,
	},
	{
		Name: "group|add", Syntax: "name host:port", Summary: "Admits a node that runs on an empty directory. It votes once it has caught up.",
		Arity: 4, Flags: changesGroup, Run: changeMember((*group.Node).Add),
	},
	{
		Name: "group|replace", Syntax: "name [host:port]", Summary: "Admits such a node in the place of a member that has lost its directory.",
		Arity: -3, Flags: changesGroup, Run: changeMember((*group.Node).Replace),
	},
	{
		Name: "group|remove", Syntax: "name", Summary: "Takes a member out of the group.",
		Arity: 3, Flags: changesGroup, Run: changeMember(func(n *group.Node, name, _ string) error { return n.Remove(name) }),
	},
	{
		Name: "failover", Syntax: "[TO <name | host port>]", Summary: "Hands the lead to a follower, without losing a write or a reply.",
		Arity: -1, Flags: changesGroup, Run: (*client).failover,
	},
}}

func (c *client) groupMembers() error {
	if c.server.group == nil {
		return errNoGroup
	}
	status := c.server.group.Status()
	c.out.Array(len(status.Members))
	for _, m := range status.Members {
		fields := describeMember(status, m)
		c.out.Map(len(fields))
		for _, field := range fields {
			c.out.String(field[0])
			c.out.String(field[1])
		}
	}
	return nil
}

func describeMember(status group.Status, m group.MemberStatus) [][2]string {
	return [][2]string{
		{"name", m.Name}, {"address", m.Announce}, {"peer", m.Address}, {"role", m.Role()}, {"state", m.State()},
		{"lag", strconv.FormatUint(status.Lag(m), 10)},
	}
}

func changeMember(change func(n *group.Node, name, address string) error) func(*client) error {
	return func(c *client) error {
		args := c.call.Args
		name, address, err := string(args[2]), "", c.mustLead()
		switch {
		case len(args) > 4:
			return command.ErrSubcommand(args)
		case err != nil:
			return err
		case len(args) == 4:
			address = string(args[3])
			err = config.CheckAddress(address)
		}
		if err == nil {
			err = config.CheckNodeName(name)
		}
		if err != nil {
			return command.Error("ERR " + err.Error())
		}
		answer, node := c.answerLater(), c.server.group.Node
		go func() { answer(change(node, name, address)) }()
		return c.call.Block(keyspace.Wait{})
	}
}

func (c *client) mustLead() error {
	switch g := c.server.group; {
	case g == nil:
		return errNoGroup
	case g.term != 0:
		return nil
	case g.leader == "":
		return errNoLeader
	default:
		return command.Errorf("READONLY This node is a follower. The leader is at %s.", g.leader)
	}
}

func (c *client) failover() error {
	args := c.call.Args[1:]
	switch {
	case len(args) == 0:
		return c.handOver("")
	case len(args) == 1 || len(args) > 3 || !command.Is(args[0], "TO"):
		return command.ErrSyntax
	}
	if err := c.mustLead(); err != nil {
		return err
	}
	for _, m := range c.server.group.Status().Members {
		if len(args) == 2 && m.Name == string(args[1]) || len(args) == 3 && m.Announce == net.JoinHostPort(string(args[1]), string(args[2])) {
			return c.handOver(m.Name)
		}
	}
	return command.Error("ERR FAILOVER target is not a member of the group.")
}

// handOver holds writes back, so that none has to be discarded, until another node leads or has failed to.
func (c *client) handOver(name string) error {
	if err := c.mustLead(); err != nil {
		return err
	}
	s, g := c.server, c.server.group
	if g.handingOver {
		return command.Error("ERR FAILOVER already in progress.")
	}
	before, ours := s.pause, pause{until: max(s.pause.until, s.now+time.Minute), all: s.pause.all}
	answer := c.answerLater()
	s.pause, g.handingOver = ours, true
	g.handOver = func() {
		go func() {
			err := g.HandOver(name)
			s.poller.Post(func() {
				if g.handingOver = false; s.pause == ours {
					s.pause.until = max(before.until, 1) // the next round ends it, after it has heard of the new leader
				}
			})
			answer(err)
		}()
	}
	s.poller.Wake()
	return c.call.Block(keyspace.Wait{})
}

// setStaleReads is READONLY and READWRITE.
func (c *client) setStaleReads() error {
	if c.server.group == nil {
		return noCluster(c)
	}
	c.readsStale = command.Is(c.call.Args[0], "READONLY")
	c.out.OK()
	return nil
}
