package server

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/host"
)

const errOutOfMemory command.Error = "OOM command not allowed when used memory > 'maxmemory'."

func (s *Server) applyMemorySettings() {
	s.Keyspace.Reconfigure()
	host.LimitMemory(s.processMemoryLimit())
}

// processMemoryLimit is what the whole process should get by with once its keys fill maxmemory, or 0.
func (s *Server) processMemoryLimit() int64 {
	const base = 128 << 20 // for Badger, the journal, clients and the runtime
	keys := float64(s.config.MaxMemory)
	limit := keys*3/2 + float64(s.config.CacheSize) + 2*float64(s.config.CheckpointSize) + base
	if keys == 0 || limit >= math.MaxInt64 {
		return 0
	}
	return int64(limit)
}

// checkMemory makes room for a command, and refuses one that needs memory when there is none. A script
// that has not said whether it does is refused only once it tries.
func (c *client) checkMemory(cmd *entry, flags command.Flags) error {
	s := c.server
	if flags |= c.wouldRun(cmd, flags); !flags.Has(command.DenyOOM | command.Scripted) {
		return nil
	}
	c.seesData()
	if s.scripts.outOfMemory = !s.Keyspace.MakeRoom(); s.scripts.outOfMemory && flags.Has(command.DenyOOM) {
		return errOutOfMemory
	}
	return nil
}

// evictSome does a slice of eviction in the background, and reports whether more is due.
func (s *Server) evictSome() bool {
	s.cause, _ = s.Store.OpenBatch()
	more := s.Keyspace.EvictSome()
	s.Keyspace.ServeWaiters()
	return more
}

func (s *Server) infoEviction(r *report) {
	total, current := s.Keyspace.TimeOverLimit()
	r.add("evicted_keys", s.Keyspace.Stats.Evicted)
	r.add("total_eviction_exceeded_time", total)
	r.add("current_eviction_exceeded_time", current)
}
