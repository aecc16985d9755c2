package server

func (s *Server) infoRoles(r *report) {
	if s.group != nil {
		s.infoRoleInGroup(r)
	} else {
		s.infoReplication(r)
	}
}

func (c *client) roleOfMaster(offset int64, replicas [][3]string) {}

func (c *client) roleOfReplica(host string, port int, state string, offset int64) {}
