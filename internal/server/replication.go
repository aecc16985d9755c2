package server

import (
	"cmp"
	"strconv"
	"time"

	"example.org/broker/internal/replica"
)

// standing is a server's place in replication, in the terms of Redis's ROLE.
type standing struct {
	follows bool
	offset  int64

	// The master, if it follows.
	host string
	port int
	link replica.State

	// Otherwise the host, the port and the offset of each replica that is online.
	replicas [][3]string
}

func (s *Server) standing() standing {
	switch {
	case s.group != nil:
		return s.group.standing(s.group.Status())
	case s.follower.link == nil:
		return standing{offset: s.replicas.offset, replicas: s.onlineReplicas()}
	}
	host, digits := s.config.Following.Master.Split()
	st := standing{follows: true, offset: -1, host: host, link: s.follower.link.Status().State}
	if st.port, _ = strconv.Atoi(digits); st.link == replica.Connected {
		st.offset = s.Upstream().Offset
	}
	return st
}

func (c *client) role() error {
	if c.server.follower.link != nil {
		c.seesData() // the offset
	}
	st := c.server.standing()
	if st.follows {
		c.out.Array(5)
		c.out.String("slave")
		c.out.String(st.host)
		c.out.Int(st.port)
		c.out.String(string(st.link))
		c.out.Int64(st.offset)
		return nil
	}
	c.out.Array(3)
	c.out.String("master")
	c.out.Int64(st.offset)
	c.out.Array(len(st.replicas))
	for _, r := range st.replicas {
		c.out.Strings(r[:]...)
	}
	return nil
}

// roleName is for HELLO.
func (s *Server) roleName() string {
	if s.follower.link != nil || s.group != nil && !s.group.isMaster() {
		return "replica"
	}
	return "master"
}

// infoReplication describes both directions: whom this server follows, and who follows it.
func (s *Server) infoReplication(r *report) {
	switch {
	case s.group != nil:
		s.infoRoleInGroup(r)
	case s.follower.link == nil:
		r.add("role", "master")
		s.infoReplicas(r, s.replicas.historyID(), s.replicas.offset)
	default:
		s.infoMaster(r)
		// As on a replica of Redis, the ID and the offset are the master's, so that the two can be compared.
		s.infoReplicas(r, cmp.Or(s.Upstream().History, noHistory), s.Upstream().Offset)
	}
}

// infoLink begins what a server says that follows.
func infoLink(r *report, st standing) {
	r.add("role", "slave")
	r.add("master_host", st.host)
	r.add("master_port", st.port)
	r.add("master_link_status", map[bool]string{true: "up", false: "down"}[st.link == replica.Connected])
}

func (s *Server) infoMaster(r *report) {
	st, status, applied := s.standing(), s.follower.link.Status(), s.Upstream().Offset
	lastHeard, received := int64(-1), applied
	if st.link = status.State; status.State == replica.Connected { // it may have changed since
		lastHeard, received = secondsSince(status.LastHeard), max(status.Received, applied)
	}
	infoLink(r, st)
	r.add("master_last_io_seconds_ago", lastHeard)
	r.add("master_sync_in_progress", status.State == replica.Syncing)
	r.add("slave_read_repl_offset", received)
	r.add("slave_repl_offset", applied)
	if status.State == replica.Syncing {
		infoSync(r, status)
	}
	if status.State != replica.Connected {
		r.add("master_link_down_since_seconds", secondsSince(status.DownSince))
	}
	if status.Err != nil {
		r.add("master_link_error", status.Err)
	}
	r.add("master_link_halted", status.State == replica.Halted)
	r.add("master_spooled_bytes", status.Spooled)
	r.add("slave_priority", 0)
	r.add("slave_read_only", true)
	r.add("replica_announced", false)
}

func infoSync(r *report, status replica.Status) {
	total := max(status.SyncSize, 0) // Redis too has 0 for a size that it was not told
	r.add("master_sync_total_bytes", total)
	r.add("master_sync_read_bytes", status.SyncArrived)
	r.add("master_sync_left_bytes", max(total-status.SyncArrived, 0))
	r.addFraction("master_sync_perc", 100*float64(min(status.SyncLoaded, total))/float64(max(total, 1)))
	r.add("master_sync_last_io_seconds_ago", secondsSince(status.LastHeard))
	r.add("master_sync_loaded_bytes", status.SyncLoaded)
	r.add("master_sync_loaded_keys", status.SyncKeys)
}

// secondsSince returns -1 for never.
func secondsSince(t time.Time) int64 {
	if t.Unix() <= 0 {
		return -1
	}
	return seconds(time.Since(t))
}
