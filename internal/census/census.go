// Package census answers the questions that take a look at every key: which queues there are, and
// which keys are the biggest. It sweeps with SCAN, as the user who asks.
//
// A sweep starts only because somebody asks, serves all who have the same rights, and is given up
// once they stop asking. All sweeps together take a quarter of the time at most, in short steps.
package census

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.org/broker/internal/inproc"
)

const (
	// maxWatches bounds the results that are kept. Another replaces the one asked for longest ago.
	maxWatches = 12

	// briefly is how long an asker waits for a sweep, in the hope of a fresh result.
	briefly = 300 * time.Millisecond
)

// Census is the sweeps of one server.
type Census struct {
	server    inproc.Server
	attention time.Duration
	pace      pace
	limit     int // of watches
	// spacing is the least time from the start of a sweep to that of the next.
	spacing func(took time.Duration) time.Duration

	mu      sync.Mutex // also guards every watch
	watches map[subject]*watch
}

// New returns a Census that forgets a question which has not been repeated for the time of attention.
func New(server inproc.Server, attention time.Duration) *Census {
	return &Census{
		server: server, attention: attention, limit: maxWatches, watches: map[subject]*watch{},
		spacing: func(took time.Duration) time.Duration { return 2 * took },
	}
}

// NewStanding is New for questions about every database that are repeated for ever. It rests longer
// between sweeps, but not for many minutes on a busy server, which makes them slow just when they matter.
func NewStanding(server inproc.Server, attention time.Duration) *Census {
	c := New(server, attention)
	c.limit = 128
	c.spacing = func(took time.Duration) time.Duration { return took + min(9*took, max(took, time.Minute)) }
	return c
}

// Asker is a caller that the server has just accepted.
type Asker struct {
	inproc.Caller
	inproc.Grant
	DB int
}

// Status says how good a result is.
type Status struct {
	// Partial results come from a first sweep that is still under way.
	Partial bool
	// Progress is about how far that has come, from 0 to 1.
	Progress float64
	// Age is the time since the result's sweep began.
	Age time.Duration
}

type subject struct {
	rights  string
	db      int
	keyType string // empty for all keys
}

// watch is a question that somebody keeps asking.
type watch struct {
	ctx     context.Context // ends when it is forgotten
	cancel  func()
	expiry  *time.Timer
	askedAt time.Time

	sweeping chan struct{} // closed at the end of the sweep; nil between sweeps
	result   any
	err      error
	status   Status
	began    time.Time     // the result's sweep
	took     time.Duration // the last whole one
}

// ask returns the latest result, after starting a sweep unless the last one ended only lately.
func (c *Census) ask(ctx context.Context, asker Asker, keyType string, newTally func() tally) (any, Status, error) {
	c.mu.Lock()
	w := c.watchFor(subject{asker.Rights, asker.DB, keyType})
	if w.sweeping == nil && time.Since(w.began) >= c.spacing(w.took) {
		w.sweeping = make(chan struct{})
		if w.result == nil {
			w.result, w.status, w.began = newTally().result(), Status{Partial: true}, time.Now()
		}
		go c.run(w, sweep{asker: asker, keyType: keyType, tally: newTally(), pace: &c.pace})
	}
	ended, quick := w.sweeping, w.took < briefly && (!w.status.Partial || time.Since(w.began) < briefly)
	c.mu.Unlock()

	if ended != nil && quick {
		select {
		case <-ended:
		case <-ctx.Done():
		case <-time.After(briefly):
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	w.status.Age = time.Since(w.began)
	return w.result, w.status, w.err
}

// watchFor needs the lock.
func (c *Census) watchFor(s subject) *watch {
	w := c.watches[s]
	if w == nil {
		if len(c.watches) == c.limit {
			c.forget(slices.MinFunc(slices.Collect(maps.Keys(c.watches)), func(a, b subject) int {
				return c.watches[a].askedAt.Compare(c.watches[b].askedAt)
			}))
		}
		w = &watch{}
		w.ctx, w.cancel = context.WithCancel(context.Background())
		w.expiry = time.AfterFunc(c.attention, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.watches[s] == w {
				c.forget(s)
			}
		})
		c.watches[s] = w
	}
	w.askedAt = time.Now()
	w.expiry.Reset(c.attention)
	return w
}

func (c *Census) forget(s subject) {
	c.watches[s].cancel()
	c.watches[s].expiry.Stop()
	delete(c.watches, s)
}

func (c *Census) run(w *watch, s sweep) {
	c.mu.Lock()
	began, first := time.Now(), w.status.Partial
	c.mu.Unlock()

	var shownAt time.Time
	err := s.run(w.ctx, c.server, func(progress float64) {
		if first && time.Since(shownAt) > time.Second/2 {
			partial := s.tally.result()
			c.mu.Lock()
			defer c.mu.Unlock()
			w.result, w.status.Progress, shownAt = partial, progress, time.Now()
		}
	})
	result := s.tally.result()

	c.mu.Lock()
	defer c.mu.Unlock()
	// Credentials that fail now were good when the sweep began. They are no fault of the next asker's.
	if code := inproc.Code(err); code != "WRONGPASS" && code != "NOAUTH" {
		w.err = err
	}
	if err == nil {
		w.result, w.status, w.began, w.took = result, Status{Progress: 1}, began, time.Since(began)
	}
	close(w.sweeping)
	w.sweeping = nil
}
