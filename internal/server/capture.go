package server

import "example.org/broker/internal/command"

// capturedFlags are those that PUBLISH and SPUBLISH gain on a channel that is captured. They subject it to
// all that holds back or refuses an XADD.
const capturedFlags = command.Write | command.DenyOOM

func (s *Server) isCaptured(cmd *entry, args [][]byte) bool {
	const publishes = command.PubSub | command.Pausable
	return cmd.Flags&publishes == publishes && s.Keyspace.Captures(args[1])
}

// capture precedes the delivery of a client's message. If the channel is captured, the reply and the
// message wait for the batch that has its entry.
func (s *Server) capture(channel, message []byte) error {
	switch {
	case !s.Keyspace.Captures(channel):
		return nil
	case s.readOnly: // the policy has come since a transaction queued the command
		return errReadOnly
	}
	s.current.seesData()
	err := s.Keyspace.Capture(channel, message)
	if err == nil {
		s.savePoint.changes++
	}
	return err
}
