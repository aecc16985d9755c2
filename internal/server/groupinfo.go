package server

import (
	"errors"
	"fmt"
	"strconv"

	cmd "example.org/broker/internal/command"
	"example.org/broker/internal/group"
	"example.org/broker/keyspace"
)

// To INFO, ROLE and WAIT, the leader is a master and the followers are its replicas. Offsets count entries.

func (s *Server) infoRoles(r *report) {
	if s.group != nil {
		s.infoRoleInGroup(r)
	} else {
		s.infoReplication(r)
	}
}

// isMaster holds from the election on, since requests that come before the lead is taken wait for it.
func (g *member) isMaster() bool { return g.term != 0 || g.isTakingOver() }

// onlineFollowers returns the host, port and offset of each.
func onlineFollowers(status group.Status) (followers [][3]string) {
	for _, m := range status.Members {
		if m.Online && !m.Self {
			host, port := splitAddress(m.Announce)
			followers = append(followers, [3]string{host, port, strconv.FormatUint(m.Stored, 10)})
		}
	}
	return followers
}

// leaderLink returns a follower's master as Redis names it.
func leaderLink(status group.Status) (host string, port int, up bool) {
	if status.Leader == nil {
		return "?", 0, false
	}
	host, digits := splitAddress(status.Leader.Announce)
	port, _ = strconv.Atoi(digits)
	return host, port, status.Leader.Online
}

func (s *Server) infoRoleInGroup(r *report) {
	status, applied := s.group.Status(), s.group.store.Applied()
	if s.group.isMaster() {
		followers := onlineFollowers(status)
		r.add("role", "master")
		r.add("connected_slaves", len(followers))
		for i, f := range followers {
			r.add(fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%s,state=online,offset=%s,lag=0", f[0], f[1], f[2]))
		}
	} else {
		host, port, up := leaderLink(status)
		r.add("role", "slave")
		r.add("master_host", host)
		r.add("master_port", port)
		r.add("master_link_status", map[bool]string{true: "up", false: "down"}[up])
		r.add("slave_repl_offset", applied)
		r.add("slave_read_only", true)
		r.add("connected_slaves", 0)
	}
	r.add("master_repl_offset", applied)
	s.infoGroup(r, status)
}

func (s *Server) infoGroup(r *report, status group.Status) {
	var leader string
	if status.Leader != nil {
		leader = status.Leader.Name
	}
	r.add("group_id", status.Group)
	if status.Group == "" {
		r.add("group_waiting", status.Waiting)
	}
	r.add("group_node", s.config.Group.Node)
	r.add("group_leader", leader)
	r.add("group_term", status.Term)
	r.add("group_commit_index", status.Committed)
	r.add("group_applied_index", s.group.store.Applied())
	r.add("group_members", len(status.Members))
	for i, m := range status.Members {
		var line []byte
		for _, field := range describeMember(status, m) {
			line = fmt.Appendf(line, ",%s=%s", field[0], field[1])
		}
		r.add(fmt.Sprint("member", i), string(line[1:]))
	}
}

func (c *client) roleInGroup() error {
	g := c.server.group
	if g == nil {
		return c.role()
	}
	status, applied := g.Status(), int64(g.store.Applied())
	if g.isMaster() {
		followers := onlineFollowers(status)
		c.out.Array(3)
		c.out.String("master")
		c.out.Int64(applied)
		c.out.Array(len(followers))
		for _, f := range followers {
			c.out.Strings(f[:]...)
		}
		return nil
	}
	host, port, up := leaderLink(status)
	c.out.Array(5)
	c.out.String("slave")
	c.out.String(host)
	c.out.Int(port)
	c.out.String(map[bool]string{true: "connected", false: "connect"}[up])
	c.out.Int64(applied)
	return nil
}

// waitForFollowers is WAIT. A majority has each write before its reply, so it matters only for more than that.
func (c *client) waitForFollowers() error {
	const lookEvery = 2 // milliseconds
	s, w := c.server, &c.wait
	if s.group == nil {
		return c.waitForReplicas()
	}
	wanted, err := cmd.Int(c.call.Args[1])
	if err != nil {
		return err
	}
	if err := c.mustLead(); err != nil {
		return err
	}
	if !c.call.Retried {
		w.batch, w.entry = min(c.needs, s.Store.Latest()), 0
	}
	have := func() (count int64) {
		if w.entry == 0 && w.batch <= s.Store.Committed() {
			w.entry = s.group.store.Applied()
		}
		for _, m := range s.group.Status().Members {
			if w.entry != 0 && !m.Self && m.Stored >= w.entry {
				count++
			}
		}
		return count
	}
	err = c.answerOrWait(have() >= wanted, func() { c.out.Int64(have()) })
	if errors.Is(err, keyspace.ErrBlocked) {
		c.call.Wait.RetryAt = s.Keyspace.Now + lookEvery
	}
	return err
}
