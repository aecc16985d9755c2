package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (s *Server) infoCommands(r *report) {
	for i, stats := range s.stats.commands {
		if stats.calls+stats.rejected == 0 {
			continue
		}
		line := fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
			stats.calls, stats.time.Microseconds(), stats.time.Seconds()*1e6/float64(max(stats.calls, 1)), stats.rejected, stats.failed)
		if slow := stats.slow; slow.count > 0 {
			line += fmt.Sprintf(",slowlog_count=%d,slowlog_time_ms_sum=%.2f,slowlog_time_ms_max=%.2f", slow.count, slow.sum.Seconds()*1e3, slow.longest.Seconds()*1e3)
		}
		r.add("cmdstat_"+s.commands.All[i].Name, line)
	}
}

func (s *Server) infoErrors(r *report) {
	for _, code := range slices.Sorted(maps.Keys(s.stats.errors)) {
		r.add("errorstat_"+code, fmt.Sprint("count=", s.stats.errors[code]))
	}
}

func (s *Server) infoLatency(r *report) {
	for i, stats := range s.stats.commands {
		if !s.config.LatencyTracking || stats.latency.Count() == 0 {
			continue
		}
		var parts []string
		for _, p := range s.config.LatencyPercentiles {
			parts = append(parts, fmt.Sprintf("p%g=%.3f", p, stats.latency.Percentile(p).Seconds()*1e6))
		}
		r.add("latency_percentiles_usec_"+s.commands.All[i].Name, strings.Join(parts, ","))
	}
}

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
