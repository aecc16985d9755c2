package bench

import (
	"cmp"
	"time"

	"example.org/broker/internal/histogram"
)

const probeInterval = time.Millisecond

// whileProbing times a PING about every millisecond during work. It does so
// outside the loop, so that it waits for the server and not for the load.
func whileProbing(server target, work func() error) (percentiles, error) {
	c, err := server.dial()
	if err != nil {
		return percentiles{}, err
	}
	defer c.Close()
	var times histogram.Histogram
	stopped, outcome := make(chan struct{}), make(chan error)
	go func() { outcome <- probe(c, &times, stopped) }()
	err = work()
	close(stopped)
	err = cmp.Or(err, <-outcome)
	return summarize(&times), err
}

func probe(c *control, times *histogram.Histogram, stopped <-chan struct{}) error {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for {
		start := time.Now()
		if err := c.do("PING"); err != nil {
			return err
		}
		times.Record(time.Since(start))
		select {
		case <-stopped:
			return nil
		case <-ticker.C:
		}
	}
}
