package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

const memoryIntro = `Usage:
  broker bench memory [flags] [case...]

Gives each of the servers of "broker bench compare" some data, lets it rest, and reads its
memory from the kernel (Linux only). Anonymous memory is what the kernel cannot take back.
Resident memory also has the pages of mapped files, and of the program.
`

// smallValue is the size of a value where it is the keys and elements that should count.
const smallValue = 16

// A footprint is a process's memory, in bytes.
type footprint struct{ anonymous, resident, peak, perConnection int }

var memoryCases = []workload{
	memoryCase("idle", "nothing", dimensions{}),
	{title: "connections", summary: "5,000 connections that have each sent a PING", play: playConnections, dimensions: dimensions{consumers: 5000}},
	memoryCase("strings", "5M strings of 16 bytes", dimensions{keys: 5e6, elements: 1}, "MSET ... {k} {v}"),
	memoryCase("hashes", "1M hashes of 4 such values", dimensions{keys: 1e6, elements: 1}, "HSET {k} name {v} email {v} city {v} token {v}"),
	memoryCase("pending", "a stream of 1M such values, all pending in a group", dimensions{keys: 1, elements: 1e6},
		"XADD {k} * f {v}", once+"XGROUP CREATE {k} g 0", "XREADGROUP GROUP g c COUNT 1 STREAMS {k} >"),
}

func memory(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	return runCases(ctx, args, memoryIntro, memoryCases, memoryColumns, stdout, stderr)
}

func memoryCase(title, summary string, d dimensions, fill ...string) workload {
	d.size = smallValue
	return workload{title: title, summary: summary, dimensions: d, play: func(ctx context.Context, t *trial) error {
		peak := t.trackPeak()
		if err := t.populate(ctx, bulkBatch, fill...); err != nil {
			return err
		}
		f, err := t.restingFootprint(ctx)
		f.peak = max(*peak, f.anonymous)
		t.results = append(t.results, result{title: t.title, memory: f})
		return err
	}}
}

func playConnections(ctx context.Context, t *trial) error {
	before, err := t.restingFootprint(ctx)
	if err != nil {
		return err
	}
	if err := t.connect(t.consumers, func(int) client { return sink{} }); err != nil {
		return err
	}
	f, err := t.restingFootprint(ctx)
	f.perConnection = (f.anonymous - before.anonymous) / t.consumers
	t.results = append(t.results, result{title: t.title, memory: f})
	return err
}

// trackPeak looks at the server's anonymous memory whenever the trial reports progress.
func (t *trial) trackPeak() *int {
	peak, report := new(int), t.progress
	t.progress = func(share float64) {
		*peak = max(*peak, t.server.process.footprint().anonymous)
		report(share)
	}
	return peak
}

func (t *trial) restingFootprint(ctx context.Context) (footprint, error) {
	if err := t.server.settle(); err != nil {
		return footprint{}, err
	}
	err := pause(ctx, t.duration)
	return t.server.process.footprint(), err
}

// footprint is all zeros where the kernel does not tell.
func (s *server) footprint() footprint {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	size := func(name string) (kilobytes int) {
		_, rest, _ := strings.Cut(string(status), name)
		_, _ = fmt.Sscan(rest, &kilobytes)
		return kilobytes << 10
	}
	return footprint{anonymous: size("RssAnon:"), resident: size("VmRSS:")}
}
