package server

import "example.org/broker/internal/command"

const (
	errReadOnly  command.Error = "READONLY You can't write against a read only replica."
	errUnblocked command.Error = "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"
)

// setReadOnly says whether the data is another server's to change. While it is, clients cannot write,
// and nothing expires, is evicted or rings here: overdue keys are only hidden.
func (s *Server) setReadOnly(readOnly bool) {
	if readOnly {
		s.dropReplicas("this server now follows another")
	}
	s.readOnly = readOnly
	s.reviewExpiry()
	for _, c := range s.clients {
		if readOnly && c.wait.active() && c.wait.command.Flags.Has(command.Write) {
			c.interrupt(errUnblocked)
		}
	}
}

// mayRunReadOnly refuses a request that would write, or queue a write.
func (c *client) mayRunReadOnly(cmd *entry, flags command.Flags) error {
	if (flags | c.wouldRun(cmd, flags)).Has(command.Write) {
		return errReadOnly
	}
	if c.server.group != nil {
		return c.mayRunOnFollower(flags | c.wouldRun(cmd, flags))
	}
	return nil
}

// adopt replaces all data with that of a closed data directory on the same filesystem. It must be called
// between requests.
func (s *Server) adopt(dir string) error {
	err := s.Store.Adopt(dir)
	if err == nil {
		s.dataReplaced()
	}
	return err
}

// dataReplaced tells all who depend on any key that it may have changed.
func (s *Server) dataReplaced() {
	s.dropReplicas("the data was replaced")
	s.Keyspace.TouchAll()
	s.Keyspace.ServeWaiters()
}
