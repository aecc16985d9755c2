package server

import (
	"context"
	"errors"
	"time"
)

// progress is the outcome of one step of work that another goroutine has the loop do.
type progress int

const (
	finished progress = iota
	// unfinished work goes on in the next round, and stalled work after a moment.
	unfinished
	stalled
)

const stalledFor = 500 * time.Microsecond

var errServerStopped = errors.New("the server has stopped")

// between has the loop take steps between requests, one in a round, and waits until they are finished or the
// context has ended. The loop itself must not call it.
func (s *Server) between(ctx context.Context, step func() progress) error {
	result := make(chan error, 1)
	var next func()
	next = func() {
		if ctx.Err() != nil {
			result <- ctx.Err()
			return
		}
		outcome := stalled
		if !s.scripts.busy && !s.stopping {
			s.readClock()
			outcome = step()
		}
		switch outcome {
		case finished:
			result <- nil
		case unfinished:
			s.poller.Post(next)
		case stalled:
			time.AfterFunc(stalledFor, func() { s.poller.Post(next) })
		}
	}
	s.poller.Post(next)
	select {
	case err := <-result:
		return err
	case <-s.done:
		return errServerStopped
	}
}

// untilSynced calls a function on the loop, and returns once all that it saw or did is on stable storage, whatever
// appendfsync says.
func (s *Server) untilSynced(ctx context.Context, look func()) error {
	var batch uint64
	var looked, syncing bool
	return s.between(ctx, func() progress {
		if !looked {
			look()
			batch, looked = s.Store.Latest(), true
		}
		if batch > s.Store.Committed() {
			s.Store.Commit()
		}
		if batch <= s.Store.Synced() {
			return finished
		}
		if !syncing && batch <= s.Store.Committed() {
			syncing = true
			s.Store.Sync(func() {})
		}
		return stalled
	})
}
