package bench

import (
	"context"
	"strings"
	"time"
)

// Rehearse plays a survey briefly on a running server, which it empties for each family. It returns the
// titles of the drills that it timed.
func Rehearse(ctx context.Context, addr, arguments string) (titles []string, err error) {
	s, err := parseSurvey(strings.Fields(arguments))
	if err != nil {
		return nil, err
	}
	courses, err := s.courses()
	if err != nil {
		return nil, err
	}
	server := target{addr: addr, timeout: time.Minute}
	for _, c := range courses {
		if err := server.do("FLUSHALL"); err != nil {
			return nil, err
		}
		w := c.workload(time.Microsecond)
		w.play = func(ctx context.Context, t *trial) error { return c.play(ctx, t, func() error { return nil }) }
		results, err := runTrial(ctx, w, server, func(float64) {})
		if err != nil {
			return nil, err
		}
		for _, r := range results {
			titles = append(titles, c.name+"/"+r.title)
		}
	}
	return titles, nil
}

// Drills returns the number of drills in all families.
func Drills() (n int) {
	for _, f := range families {
		n += len(f.drills)
	}
	return n
}
