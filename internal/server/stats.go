package server

import (
	"time"

	"example.org/broker/internal/host"
)

// stats are the counters of INFO.
type stats struct {
	connections, rejectedConnections int64
	commandCount, errorReplies       int64
	bytesIn, bytesOut                int64
	commands                         []commandStats // by entry.Index

	inputLimitDisconnections, outputLimitDisconnections, evictedClients int64

	clientMemory, peakHeap int64
	commandRate            int64
	sampledAt              time.Duration
	sampledCount           int64
}

type commandStats struct {
	calls, rejected, failed int64
	time                    time.Duration
}

func (s *Server) resetStats() {
	s.stats = stats{commands: make([]commandStats, len(s.commands.All)), sampledAt: s.now}
}

// sample updates the figures that are measured over time.
func (st *stats) sample(now time.Duration) {
	if elapsed := now - st.sampledAt; elapsed >= time.Second {
		st.commandRate = int64(float64(st.commandCount-st.sampledCount) / elapsed.Seconds())
		st.sampledAt, st.sampledCount = now, st.commandCount
		st.peakHeap = max(st.peakHeap, host.HeapInUse())
	}
}
