package server

import (
	"maps"
	"slices"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

var latencyCommands = family{Group: "server", Commands: []def{
	{Name: "latency", Summary: "Shows what kept clients waiting.", Arity: -2},
	{
		Name: "latency|latest", Summary: "Tells the last and the worst spike of each event that reached latency-monitor-threshold.",
		Arity: 2, Flags: aboutOthers, Run: (*client).latencyLatest,
	},
	{
		Name: "latency|history", Syntax: "event", Summary: "Lists an event's recent spikes.",
		Arity: 3, Flags: aboutOthers, Run: (*client).latencyHistory,
	},
	{
		Name: "latency|graph", Syntax: "event", Summary: "Draws an event's recent spikes.",
		Arity: 3, Flags: aboutOthers, Run: (*client).latencyGraph,
	},
	{
		Name: "latency|doctor", Summary: "Sums up the spikes, with advice.",
		Arity: 2, Flags: aboutOthers, Run: (*client).latencyDoctor,
	},
	{
		Name: "latency|reset", Syntax: "[event [event ...]]", Summary: "Forgets the spikes of some events, or of all.",
		Arity: -2, Flags: aboutOthers, Run: (*client).latencyReset,
	},
	{
		Name: "latency|histogram", Syntax: "[command [command ...]]", Summary: "Tells how many calls of commands took up to 1, 2, 4... microseconds.",
		Arity: -2, Flags: aboutOthers, Run: (*client).latencyHistogram,
	},
}}

// The events, under Redis's names where it has the like.
const (
	eventCommand     = "command"
	eventFastCommand = "fast-command"
	eventExpiry      = "expire-cycle"
	eventEviction    = "eviction-cycle"
	eventCommit      = "aof-write"
	eventCheckpoint  = "checkpoint-cycle"
)

const spikesKept = 160

// spikes are the times at which an event reached latency-monitor-threshold.
type spikes struct {
	recent []spike // the oldest first; never empty
	worst  int64
}

// spike is the worst of one second.
type spike struct{ unixTime, milliseconds int64 }

func (c *client) noteCommandLatency(cmd *entry, took time.Duration) {
	if cmd.Flags.Has(command.Fast) {
		c.server.noteLatency(eventFastCommand, took)
	} else {
		c.server.noteLatency(eventCommand, took)
	}
}

// timed does some of the loop's own work. It reads no clock unless the latency monitor is on.
func (s *Server) timed(event string, work func()) {
	if s.config.LatencyThreshold == 0 {
		work()
		return
	}
	began := time.Now()
	work()
	s.noteLatency(event, time.Since(began))
}

func (s *Server) noteLatency(event string, took time.Duration) {
	now := spike{seconds(s.epoch + s.now), took.Milliseconds()}
	if now.milliseconds < s.config.LatencyThreshold {
		return
	}
	e := s.spikes[event]
	if last := len(e.recent) - 1; last >= 0 && e.recent[last].unixTime == now.unixTime {
		e.recent[last].milliseconds = max(e.recent[last].milliseconds, now.milliseconds)
	} else {
		e.recent = append(e.recent[max(len(e.recent)+1-spikesKept, 0):], now)
	}
	e.worst = max(e.worst, now.milliseconds)
	s.spikes[event] = e
}

func (c *client) latencyLatest() error {
	all := c.server.spikes
	c.out.Array(len(all))
	for _, event := range slices.Sorted(maps.Keys(all)) {
		last := all[event].recent[len(all[event].recent)-1]
		c.out.Array(4)
		c.out.String(event)
		c.out.Int64(last.unixTime)
		c.out.Int64(last.milliseconds)
		c.out.Int64(all[event].worst)
	}
	return nil
}

func (c *client) latencyHistory() error {
	recent := c.server.spikes[string(c.call.Args[2])].recent
	c.out.Array(len(recent))
	for _, spike := range recent {
		c.out.Array(2)
		c.out.Int64(spike.unixTime)
		c.out.Int64(spike.milliseconds)
	}
	return nil
}

func (c *client) latencyReset() error {
	all, before := c.server.spikes, len(c.server.spikes)
	if len(c.call.Args) == 2 {
		clear(all)
	}
	for _, event := range c.call.Args[2:] {
		delete(all, string(event))
	}
	c.out.Int(before - len(all))
	return nil
}

func (c *client) latencyHistogram() error {
	s, asked := c.server, map[*entry]bool{}
	for _, e := range c.namedCommands() {
		if e != nil {
			asked[e] = true
			for _, sub := range e.Subcommands {
				asked[sub] = true
			}
		}
	}
	f := beginFields(&c.out)
	for _, e := range s.commands.All {
		if stats := &s.stats.commands[e.Index]; asked[e] && stats.latency.Count() > 0 {
			writeHistogram(f.add(e.Name), stats)
		}
	}
	f.end()
	return nil
}

// writeHistogram gives the doublings of a command's times.
func writeHistogram(w *resp.Writer, stats *commandStats) {
	upTo, calls := doublings(&stats.latency)
	w.Map(2)
	w.String("calls")
	w.Int64(calls)
	w.String("histogram_usec")
	w.Map(len(upTo))
	for _, microseconds := range slices.Sorted(maps.Keys(upTo)) {
		w.Int64(microseconds)
		w.Int64(upTo[microseconds])
	}
}
