package server

import (
	"fmt"
	"strconv"

	"example.org/broker/internal/group"
	"example.org/broker/internal/replica"
)

// To INFO, ROLE and WAIT, the leader is a master and the followers are its replicas. Offsets count entries.

// isMaster holds from the election on, since requests that come before the lead is taken wait for it.
func (g *member) isMaster() bool { return g.term != 0 || g.isTakingOver() }

func (g *member) standing(status group.Status) standing {
	st := standing{follows: !g.isMaster(), offset: int64(g.store.Applied()), host: "?", link: replica.Waiting}
	if leader := status.Leader; leader != nil {
		var digits string
		st.host, digits = splitAddress(leader.Announce)
		if st.port, _ = strconv.Atoi(digits); leader.Online {
			st.link = replica.Connected
		}
	}
	for _, m := range status.Members {
		if m.Online && !m.Self && !st.follows {
			host, port := splitAddress(m.Announce)
			st.replicas = append(st.replicas, [3]string{host, port, strconv.FormatUint(m.Stored, 10)})
		}
	}
	return st
}

func (s *Server) infoRoleInGroup(r *report) {
	status := s.group.Status()
	st := s.group.standing(status)
	if st.follows {
		infoLink(r, st)
		r.add("slave_repl_offset", st.offset)
		r.add("slave_read_only", true)
	} else {
		r.add("role", "master")
	}
	r.add("connected_slaves", len(st.replicas))
	for i, f := range st.replicas {
		r.add(fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%s,state=online,offset=%s,lag=0", f[0], f[1], f[2]))
	}
	r.add("master_repl_offset", st.offset)
	s.infoGroup(r, status)

	// Those who follow by Redis's protocol count bytes, and so have names of their own.
	r.add("replica_stream_offset", s.replicas.offset)
	s.infoLinks(r, "replica")
	s.infoFeed(r)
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
