package server

// infoReplication and role describe both directions: whom this server follows, and who follows it.

func (s *Server) infoReplication(r *report) {
	r.add("role", "master")
	s.infoReplicas(r)
}

func (c *client) role() error {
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
