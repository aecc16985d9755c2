package bench

import (
	"time"

	"example.org/broker/internal/histogram"
)

const probeInterval = time.Millisecond

// startProbe times a PING about every millisecond, until stop is called. It
// runs outside the loop, so that it waits for the server and not for the load.
func startProbe(server target) (stop func() (percentiles, error)) {
	var times histogram.Histogram
	stopped, outcome := make(chan struct{}), make(chan error)
	go func() { outcome <- probe(server, &times, stopped) }()
	return func() (percentiles, error) {
		close(stopped)
		err := <-outcome
		return summarize(&times), err
	}
}

func probe(server target, times *histogram.Histogram, stopped <-chan struct{}) error {
	c, err := server.dial()
	if err != nil {
		return err
	}
	defer c.Close()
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
