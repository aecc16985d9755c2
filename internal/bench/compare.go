package bench

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"

	"example.org/broker/internal/exit"
)

const compareIntro = `Usage:
  broker bench compare [flags] [workload...]

Measures the broker beside its peers and prints Markdown tables of the medians.
The servers take turns. Each turn has a new process, a free loopback port and an
empty directory, and no other server is running meanwhile.

Servers:
  broker          this program, on its defaults
  group           three of it in a replicated group; only if --servers names it
  redis           Redis with --appendonly yes --appendfsync always --save ""
  redis-memory    Redis without persistence
  valkey          Valkey, synced like redis; left out if it is not installed
`

func compare(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	c, o := comparison{rounds: 3, log: stderr}, newOptions()
	chart := o.String("chart", "", "draw the ratios to synced Redis in this SVG file")
	workloads, err := c.parse(o, args, compareIntro, []string{subject, baseline, "redis-memory", "valkey"}, stdout)
	if err != nil {
		return err
	}
	if *chart != "" {
		if c.find(subject) < 0 || c.find(baseline) < 0 {
			return exit.Usagef("--chart needs the servers %s and %s", subject, baseline)
		}
		if _, err := os.Stat(filepath.Dir(*chart)); err != nil {
			return exit.Usagef("--chart: %w", err)
		}
	}
	board, err := c.runAll(ctx, workloads)
	board.print(stdout)
	if err != nil || *chart == "" {
		return err
	}
	var svg bytes.Buffer
	if err := board.chart(&svg); err != nil {
		return err
	}
	return os.WriteFile(*chart, svg.Bytes(), 0o644)
}
