package server

import (
	"context"
	"errors"
	"time"

	"example.org/broker/internal/command"
)

// What is posted to the poller may run in the middle of a busy script, so it must leave the data alone. Work
// on the data goes through between.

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

// answerLater is for a handler that is about to block until some work is done. Any goroutine may call the
// result, with the work's error. In a group, the connection outlasts this node's lead.
func (c *client) answerLater() func(error) {
	request, done := c.commandCount, false
	c.anyRole = true
	c.wait.answer = func() {
		if done {
			c.out.OK()
		} else {
			c.out.Error(command.Error("ERR The wait was cut short, and the outcome is unknown."))
		}
	}
	return func(err error) {
		c.server.poller.Post(func() {
			if done = true; err != nil {
				err = command.Error("ERR " + err.Error())
			}
			if c.wait.active() && c.commandCount == request {
				c.interrupt(err)
			}
		})
	}
}
