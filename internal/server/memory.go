package server

import (
	"fmt"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/host"
)

var memoryCommands = family{Group: "server", Commands: []def{
	{Name: "memory", Summary: "Tells where the memory goes.", Arity: -2},
	{
		Name: "memory|usage", Syntax: "key [SAMPLES count]", Summary: "Estimates the bytes that a key and its value take. It needs no samples.",
		Arity: -3, Flags: command.ReadOnly, Keys: []command.KeySpec{{Flags: command.RO, First: 2}}, Run: (*client).memoryUsage,
	},
	{Name: "memory|stats", Summary: "Lists the figures of the keys, the clients and the process.", Arity: 2, Run: (*client).memoryStats},
	{Name: "memory|doctor", Summary: "Names what looks wrong with those figures.", Arity: 2, Run: (*client).memoryDoctor},
	{Name: "memory|malloc-stats", Summary: "Lists the Go runtime's figures.", Arity: 2, Run: (*client).memoryMallocStats},
	{Name: "memory|purge", Summary: "Starts to give unused memory back to the operating system.", Arity: 2, Run: (*client).memoryPurge},
}}

// memoryFigures are in bytes. Only used counts against maxmemory.
type memoryFigures struct {
	used, peak     int64 // by the keys and their values
	overhead       int64 // the part of used that goes to finding them
	clients, cache int64
	host.Usage
}

func (s *Server) memoryFigures() memoryFigures {
	m := memoryFigures{
		used: s.Keyspace.Memory(), clients: s.stats.clientMemory, cache: s.Store.Stats().CacheBytes, Usage: host.MemoryUsage(),
	}
	m.peak = s.Keyspace.Stats.PeakMemory
	for i := range config.Databases {
		keys, alarms := s.Keyspace.DB(i).Overhead()
		m.overhead += keys + alarms
	}
	return m
}

func (m *memoryFigures) dataset() int64 { return m.used - m.overhead }

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func (s *Server) infoMemory(r *report) {
	m := s.memoryFigures()
	r.addSize("used_memory", m.used)
	r.addSize("used_memory_rss", m.Resident)
	r.addSize("used_memory_rss_anon", m.Anonymous)
	r.addSize("used_memory_peak", m.peak)
	r.add("used_memory_peak_perc", fmt.Sprintf("%.2f%%", 100*ratio(m.used, m.peak)))
	r.add("used_memory_overhead", m.overhead)
	r.add("used_memory_dataset", m.dataset())
	r.add("used_memory_dataset_perc", fmt.Sprintf("%.2f%%", 100*ratio(m.dataset(), m.used)))
	r.add("allocator_allocated", m.Allocated)
	r.add("allocator_allocated_peak", max(s.stats.peakHeap, m.Allocated))
	r.add("allocator_active", m.Active)
	r.add("allocator_resident", m.Held)
	r.add("allocator_limit", m.Limit)
	r.addSize("total_system_memory", s.memory)
	s.infoScripts(r)
	r.addSize("maxmemory", s.config.MaxMemory)
	r.add("maxmemory_policy", s.config.MaxMemoryPolicy)
	r.addFraction("allocator_frag_ratio", ratio(m.Active, m.Allocated))
	r.add("allocator_frag_bytes", m.Active-m.Allocated)
	r.addFraction("mem_fragmentation_ratio", ratio(m.Active, m.Allocated))
	r.add("mem_fragmentation_bytes", m.Active-m.Allocated)
	r.add("mem_not_counted_for_evict", 0)
	r.add("mem_clients_slaves", 0)
	r.add("mem_clients_normal", m.clients)
	r.add("mem_segment_cache", m.cache)
	r.add("mem_allocator", "go")
	r.add("active_defrag_running", false)
	r.add("lazyfree_pending_objects", s.Store.Discarded())
}

func (c *client) memoryUsage() error {
	for options := c.call.Args[3:]; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.Is(options[0], "SAMPLES") {
			return command.ErrSyntax
		}
		if samples, err := command.Int(options[1]); err != nil {
			return err
		} else if samples < 0 {
			return command.ErrSyntax
		}
	}
	c.seesData()
	if d, found := c.call.DB.Describe(c.call.Args[2]); found {
		c.out.Int(d.Memory)
	} else {
		c.out.Null()
	}
	return nil
}

func (c *client) memoryStats() error {
	c.seesData()
	m, f := c.server.memoryFigures(), beginFields(&c.out)
	f.add("peak.allocated").Int64(m.peak)
	f.add("total.allocated").Int64(m.used)
	f.add("clients.normal").Int64(m.clients)
	f.add("segment.cache").Int64(m.cache)
	var keys int64
	for i := range config.Databases {
		if db := c.server.Keyspace.DB(i); db.Len() > 0 {
			keys += int64(db.Len())
			main, alarms := db.Overhead()
			tables := beginFields(f.add(fmt.Sprint("db.", i)))
			tables.add("overhead.hashtable.main").Int64(main)
			tables.add("overhead.hashtable.expires").Int64(alarms)
			tables.end()
		}
	}
	f.add("overhead.total").Int64(m.overhead)
	f.add("keys.count").Int64(keys)
	f.add("keys.bytes-per-key").Int64(m.dataset() / max(keys, 1))
	f.add("dataset.bytes").Int64(m.dataset())
	f.add("dataset.percentage").Double(100 * ratio(m.dataset(), m.used))
	f.add("peak.percentage").Double(100 * ratio(m.used, m.peak))
	f.add("allocator.allocated").Int64(m.Allocated)
	f.add("allocator.active").Int64(m.Active)
	f.add("allocator.resident").Int64(m.Held)
	f.add("fragmentation").Double(ratio(m.Active, m.Allocated))
	f.add("fragmentation.bytes").Int64(m.Active - m.Allocated)
	f.end()
	return nil
}

func (c *client) memoryDoctor() error {
	const considerable = 64 << 20
	m, cfg := c.server.memoryFigures(), &c.server.config
	var findings []string
	note := func(applies bool, finding string) {
		if applies {
			findings = append(findings, " * "+finding+"\n")
		}
	}
	note(cfg.MaxMemory > 0 && m.used > cfg.MaxMemory/10*9 && cfg.MaxMemoryPolicy == "noeviction",
		"The keys take over 90% of maxmemory, and writes fail when they reach it. Raise it, or choose a maxmemory-policy that evicts.")
	note(cfg.MaxMemory == 0 && c.server.memory > 0 && m.used > c.server.memory/2,
		"The keys take over half of the machine's memory, and nothing limits them. Set maxmemory.")
	note(m.clients > max(considerable, m.used/4),
		"The clients' buffers are large. CLIENT LIST shows whose.")
	note(m.peak-m.used > max(considerable, m.used/2) && m.Held > m.peak,
		"The keys once took much more memory, which the process still holds. MEMORY PURGE gives it back.")
	if findings == nil {
		c.out.Text("Nothing looks wrong with the memory.\n")
	} else {
		c.out.Text("These deserve a look:\n\n" + strings.Join(findings, ""))
	}
	return nil
}

func (c *client) memoryMallocStats() error {
	c.out.Text(host.MemoryReport())
	return nil
}

func (c *client) memoryPurge() error {
	host.Purge()
	c.out.OK()
	return nil
}
