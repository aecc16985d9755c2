package bench

import (
	"context"
	"io"
	"time"
)

// runCases is a form of the command that has workloads of its own, each with one great dimension.
func runCases(ctx context.Context, args []string, intro string, cases []workload, columns []column, stdout, stderr io.Writer) error {
	c, o := comparison{rounds: 1, log: stderr}, newOptions()
	complete := c.declare(o, subject, baseline)
	var count int
	o.Var(counts(&count, maxKeys), "count", "another number of keys, elements or connections")
	o.DurationVarP(&o.duration, "duration", "d", time.Second, "how long the server rests for")
	if err := o.read(args, intro+"\nCases:\n"+describe(cases), stdout); err != nil {
		return err
	}
	cases, err := pick(cases, o.Args(), "case", func(w workload, name string) bool { return w.title == name })
	if err != nil {
		return err
	}
	if err := complete(); err != nil {
		return err
	}
	for i := range cases {
		w := &cases[i]
		w.duration = o.duration
		for _, dimension := range []*int{&w.keys, &w.elements, &w.consumers} {
			if *dimension > 1 && count > 0 {
				*dimension = count
			}
		}
	}
	board, err := c.runAll(ctx, cases)
	printTable(stdout, board.details(columns))
	return err
}
