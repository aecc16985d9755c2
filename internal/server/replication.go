package server

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"example.org/broker/internal/replica"
)

// INFO replication and ROLE describe both directions: whom this server follows, and who follows it.

// roleName is for HELLO.
func (s *Server) roleName() string {
	if s.follower.link != nil {
		return "replica"
	}
	return "master"
}

func (s *Server) infoReplication(r *report) {
	if s.follower.link == nil {
		r.add("role", "master")
		s.infoReplicas(r)
		return
	}
	r.add("role", "slave")
	s.infoMaster(r)

	// As on a replica of Redis, the ID and the offset are the master's, so that the two can be compared.
	var own report
	s.infoReplicas(&own)
	for line := range strings.Lines(own.String()) {
		if !strings.HasPrefix(line, "master_replid:") && !strings.HasPrefix(line, "master_repl_offset:") {
			r.WriteString(line)
		}
	}
	r.add("master_replid", cmp.Or(s.Upstream().History, strings.Repeat("0", 40)))
	r.add("master_repl_offset", s.Upstream().Offset)
}

func (s *Server) infoMaster(r *report) {
	host, port := s.config.Following.Master.Split()
	status, applied := s.follower.link.Status(), s.Upstream().Offset
	state, lastHeard, received := "down", int64(-1), applied
	if status.State == replica.Connected {
		state, lastHeard, received = "up", secondsSince(status.LastHeard), max(status.Received, applied)
	}
	r.add("master_host", host)
	r.add("master_port", port)
	r.add("master_link_status", state)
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

func (c *client) role() error {
	if c.server.follower.link != nil {
		c.roleOfFollower()
		return nil
	}
	offset, replicas := c.server.replicaList()
	c.out.Array(3)
	c.out.String("master")
	c.out.Int64(offset)
	c.out.Array(len(replicas))
	for _, replica := range replicas {
		c.out.Strings(replica[:]...)
	}
	return nil
}

func (c *client) roleOfFollower() {
	s := c.server
	c.seesData()
	host, digits := s.config.Following.Master.Split()
	port, _ := strconv.Atoi(digits)
	state, offset := s.follower.link.Status().State, int64(-1)
	if state == replica.Connected {
		offset = s.Upstream().Offset
	}
	c.out.Array(5)
	c.out.String("slave")
	c.out.String(host)
	c.out.Int(port)
	c.out.String(string(state))
	c.out.Int64(offset)
}
