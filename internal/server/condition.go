package server

import (
	"context"

	"example.org/broker/internal/metrics"
	"example.org/broker/internal/replica"
)

// condition asks the loop, which also answers in the middle of a script that has passed busy-reply-threshold.
func (in *insiders) condition(ctx context.Context) (metrics.Condition, error) {
	return onLoop(ctx, in, func() (metrics.Condition, error) {
		s := in.server
		return metrics.Condition{Unready: s.whyUnready(), Unwritable: s.whyUnwritable(), MaxQueues: int(s.config.HTTP.MetricsQueues)}, nil
	})
}

// These reasons are told to anybody, so they name nothing.

func (s *Server) whyUnready() string {
	switch link := s.follower.link; {
	case s.stopping:
		return "stopping"
	case s.scripts.busy:
		return "busy with a script"
	case link != nil && (s.Upstream().History == "" || link.Status().State == replica.Syncing):
		return "waiting for the master's data"
	case s.group == nil:
		return ""
	case s.group.isCatchingUp():
		return "waiting for the group's data"
	}
	if s.standing().link != replica.Connected {
		return "the group has no leader"
	}
	return ""
}

func (s *Server) whyUnwritable() string {
	switch short := s.Store.Space().Short; {
	case s.readOnly:
		return "a follower"
	case short != "":
		return "short of " + short
	case s.journalFull:
		return "the journal is full"
	}
	return ""
}
