package server

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/command"
)

// advice is what LATENCY DOCTOR says of each event.
var advice = map[string]string{
	eventCommand:     "SLOWLOG GET names the commands. Read large keys in parts, with ranges or scans.",
	eventFastCommand: "These commands do little work, so the process was probably kept from running, or waited for stored data. Look at the machine's load and swapping.",
	eventExpiry:      "Many keys expired together. Spread their deadlines.",
	eventEviction:    "Much had to be evicted at once. Raise maxmemory, or lower it in smaller steps.",
	eventCommit:      "The disk was slow to take the journal. Give the data directory a faster disk, or one of its own.",
	eventCheckpoint:  "A step of a checkpoint, or of freeing deleted data, was slow. Look at the machine's load and at the disk.",
}

func (e spikes) summary() (low, high, mean int64) {
	low = math.MaxInt64
	for _, spike := range e.recent {
		low, high, mean = min(low, spike.milliseconds), max(high, spike.milliseconds), mean+spike.milliseconds
	}
	return low, high, mean / int64(len(e.recent))
}

func (c *client) latencyDoctor() error {
	s := c.server
	var text strings.Builder
	switch {
	case len(s.spikes) > 0:
	case s.config.LatencyThreshold == 0:
		text.WriteString("The latency monitor is off. CONFIG SET latency-monitor-threshold <milliseconds> turns it on.\n")
	default:
		fmt.Fprintf(&text, "Nothing has taken %d ms or more.\n", s.config.LatencyThreshold)
	}
	for _, event := range slices.Sorted(maps.Keys(s.spikes)) {
		e := s.spikes[event]
		_, _, mean := e.summary()
		fmt.Fprintf(&text, "%s: %d latency spikes (average %d ms, worst ever %d ms).\n    %s\n", event, len(e.recent), mean, e.worst, advice[event])
	}
	c.out.Text(text.String())
	return nil
}

// latencyGraph draws a bar for each spike, with its age.
func (c *client) latencyGraph() error {
	const width = 60
	s, event := c.server, c.call.Args[2]
	e, known := s.spikes[string(event)]
	if !known {
		return command.Errorf("ERR No samples available for event '%s'", command.Excerpt(event, 128))
	}
	low, high, _ := e.summary()
	text := fmt.Appendf(nil, "%s - high %d ms, low %d ms (all time high %d ms)\n%s\n", event, high, low, e.worst, strings.Repeat("-", 80))
	for _, spike := range e.recent {
		age := time.Duration(seconds(s.epoch+s.now)-spike.unixTime) * time.Second
		bar := strings.Repeat("#", int(max(width*spike.milliseconds/max(high, 1), 1)))
		text = fmt.Appendf(text, "%9s ago %s %d\n", age, bar, spike.milliseconds)
	}
	c.out.Text(string(text))
	return nil
}
