package server

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/histogram"
	"example.org/broker/internal/host"
)

// stats are the counters of INFO.
type stats struct {
	syncs                            syncStats
	connections, rejectedConnections int64
	commandCount, errorReplies       int64
	bytesIn, bytesOut                int64
	commands                         []commandStats // by entry.Index
	reads, writes                    int64
	errors                           map[string]int64 // by code
	slow                             slowStats

	inputLimitDisconnections, outputLimitDisconnections, evictedClients int64

	clientMemory, peakHeap             int64
	sampledAt                          time.Duration
	commandRate, inputRate, outputRate rate
}

// rate is how fast a counter rose between the last two samples.
type rate struct {
	perSecond float64
	last      int64
}

func (r *rate) sample(counter int64, elapsed time.Duration) {
	*r = rate{float64(counter-r.last) / elapsed.Seconds(), counter}
}

type commandStats struct {
	calls, rejected, failed int64
	time                    time.Duration
	latency                 histogram.Histogram
	slow                    slowStats
}

// slowStats sum up the commands that entered the slow log.
type slowStats struct {
	count        int64
	sum, longest time.Duration
}

func (st *slowStats) add(took time.Duration) {
	*st = slowStats{st.count + 1, st.sum + took, max(st.longest, took)}
}

// countCall counts a command that has ended.
func (c *client) countCall(stats *commandStats, took time.Duration) {
	stats.calls++
	c.commandCount++
	c.server.stats.commandCount++
	if c.server.config.LatencyTracking {
		stats.latency.Record(took)
	}
}

// maxErrorCodes bounds the codes that are counted one by one.
const maxErrorCodes = 128

func (st *stats) countError(err error) {
	st.errorReplies++
	if code, _, _ := strings.Cut(err.Error(), " "); len(st.errors) < maxErrorCodes || st.errors[code] > 0 {
		st.errors[strings.Clone(code)]++ // the text may be long
	}
}

func (s *Server) resetStats() {
	s.stats = stats{commands: make([]commandStats, len(s.commands.All)), errors: map[string]int64{}, sampledAt: s.now}
	s.hub.Deliveries = 0
	if s.scripts.Engine != nil {
		s.scripts.Evicted = 0
	}
}

// sample updates the figures that are measured over time.
func (st *stats) sample(now time.Duration) {
	if elapsed := now - st.sampledAt; elapsed >= time.Second {
		st.commandRate.sample(st.commandCount, elapsed)
		st.inputRate.sample(st.bytesIn, elapsed)
		st.outputRate.sample(st.bytesOut, elapsed)
		st.sampledAt = now
		st.peakHeap = max(st.peakHeap, host.HeapInUse())
	}
}

// doublings returns the running total at each power of two of microseconds at which it rises, and the last.
func doublings(h *histogram.Histogram) (upTo map[int64]int64, total int64) {
	upTo = map[int64]int64{}
	for ceiling, n := range h.Buckets {
		total += n
		upTo[1<<bits.Len64(uint64(max(ceiling-1, 0)/time.Microsecond))] = total
	}
	return upTo, total
}

// infoDurations tells how long commits and checkpoints take. The latter also go by Redis's two names for them.
func (s *Server) infoDurations(r *report) {
	stats := s.Store.Stats()
	upTo, _ := doublings(&stats.WriteTimes)
	var buckets []string
	for _, microseconds := range slices.Sorted(maps.Keys(upTo)) {
		buckets = append(buckets, fmt.Sprint(microseconds, "=", upTo[microseconds]))
	}
	r.add("journal_write_histogram_usec", strings.Join(buckets, ","))
	r.add("checkpoint_last_usec", stats.LastTook.Microseconds())

	last, current := int64(-1), int64(-1)
	if stats.Checkpoints > 0 {
		last = seconds(stats.LastTook)
	}
	if stats.Checkpointing {
		current = seconds(stats.Running)
	}
	r.add("rdb_last_bgsave_time_sec", last)
	r.add("rdb_current_bgsave_time_sec", current)
	r.add("aof_last_rewrite_time_sec", last)
	r.add("aof_current_rewrite_time_sec", current)
}
