package server

// infoReplicas adds the part of INFO replication that is about those who follow this server.
func (s *Server) infoReplicas(r *report) {
	r.add("connected_slaves", 0)
	r.add("master_failover_state", "no-failover")
	r.add("master_repl_offset", 0)
	r.add("repl_backlog_active", false)
}

// replicaList returns the offset of the stream that replicas get, and each one's address, port and offset.
func (s *Server) replicaList() (offset int64, replicas [][3]string) { return 0, nil }
