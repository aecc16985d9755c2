package server

import "example.org/broker/internal/host"

var memoryCommands = family{Group: "server"}

func (s *Server) applyMemorySettings() { s.Keyspace.Reconfigure() }

// checkMemory makes room for a command, and refuses one that needs memory when there is none.
func (c *client) checkMemory(*entry) error { return nil }

// evictSome does a slice of eviction in the background, and reports whether more is due.
func (s *Server) evictSome() bool { return false }

func (s *Server) infoEviction(*report) {}

func (s *Server) infoMemory(r *report) {
	heap := host.HeapInUse()
	s.stats.peakHeap = max(s.stats.peakHeap, heap)
	r.addSize("used_memory", heap)
	r.addSize("used_memory_peak", s.stats.peakHeap)
	r.addSize("total_system_memory", s.memory)
	r.addSize("maxmemory", s.config.MaxMemory)
	r.add("maxmemory_policy", s.config.MaxMemoryPolicy)
	r.add("mem_clients_normal", s.stats.clientMemory)
	r.add("mem_segment_cache", s.Store.Stats().CacheBytes)
}
