package server

import (
	"errors"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// parking is the requests that wait for the disk. Such a request has had no effect, and stays at the head
// of its client's input. It is given again, through all the checks of dispatch, just as if it had been
// slow to arrive.
//
// A transaction or a script lets nothing in between, and so waits where it is. So does a waiter that is
// woken, or a later request could take what is due to it.
type parking struct {
	parked  []parkedRequest // in order of arrival
	resumed parkedRequest   // the one that is being given again
	fresh   *storage.Attempt
}

type parkedRequest struct {
	client  *client
	attempt *storage.Attempt
}

// tryOrPark runs a handler, and sets c.parked if it has to run again.
func (c *client) tryOrPark(handler func(*keyspace.Call) error) error {
	if !c.call.CanBlock || c.call.Retried {
		return c.call.Try(handler, nil)
	}
	s, p := c.server, &c.server.parking
	if p.fresh == nil {
		p.fresh = &storage.Attempt{Undoable: func() bool { return s.current.call.Undoable() }}
	}
	if !s.scripts.busy {
		s.Store.Chunks().ReuseRetired()
	}
	attempt := p.fresh
	if p.resumed.client == c {
		attempt, p.resumed = p.resumed.attempt, parkedRequest{}
	}
	err := c.call.Try(handler, attempt)
	if err != nil && errors.Is(err, storage.ErrMiss) {
		c.call.Undo()
		c.parked, p.parked = true, append(p.parked, parkedRequest{c, attempt})
		if attempt == p.fresh {
			p.fresh = nil
		}
	}
	return err
}

// warmPipeline has the request that was just parked also wait for what the next ones are likely to need.
// A pipeline over many cold keys then waits a few times for each batch of them, not for each key.
func (c *client) warmPipeline(requests []byte) {
	p := &c.server.parking
	var f keyspace.Forecast
	c.server.forecast(&f, requests)
	c.server.Store.Chunks().WithAttempt(p.parked[len(p.parked)-1].attempt, func() {
		for _, key := range f.Keys() {
			c.call.DB.Warm(key)
		}
	})
}

// resumeParked gives the requests again whose data has arrived.
func (s *Server) resumeParked() {
	chunks, p := s.Store.Chunks(), &s.parking
	if !chunks.Arrived() {
		return
	}
	waiting := p.parked
	p.parked = nil
	for _, request := range waiting {
		c := request.client
		if !request.attempt.Ready() {
			p.parked = append(p.parked, request)
			continue
		}
		if c.parked, p.resumed = false, request; !c.closed {
			c.takeTurn()
		}
		if p.resumed.client != nil { // it did not get to run
			chunks.GiveUp(request.attempt)
			p.resumed = parkedRequest{}
		}
	}
}

func (s *Server) infoCache(r *report) {
	stats := s.Store.Chunks().Stats()
	r.add("cache_stored_bytes", stats.Stored)
	r.add("cache_unstored_bytes", stats.Unstored)
	r.add("cache_fetched_bytes", stats.Fetched)
	r.add("cache_inlined_bytes", stats.Inlined)
	r.add("cache_loads", stats.Loads)
	r.add("cache_background_loads", stats.LoadedAhead)
	r.add("cache_failed_loads", stats.FailedLoads)
	r.add("cache_misses", stats.Misses)
	r.add("parked_clients", len(s.parking.parked))
}
