package server

// infoTraffic counts messages, whether they pass through lists, streams or channels.
func (s *Server) infoTraffic(r *report) {
	in := s.Keyspace.Stats.MessagesIn
	for _, name := range []string{"publish", "spublish"} {
		stats := &s.stats.commands[s.commands.Named(name).Index]
		in += stats.calls - stats.failed
	}
	r.add("total_messages_in", in)
	r.add("total_messages_out", s.Keyspace.Stats.MessagesOut+s.hub.Deliveries)
}
