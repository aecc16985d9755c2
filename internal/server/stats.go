package server

import (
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
