package server

import (
	"time"

	"example.org/broker/internal/transport"
)

// sweepInterval is how often clients are checked against their limits, and so the longest wait.
const sweepInterval = 100 * time.Millisecond

// runRounds runs the loop until it must stop, or for as long as a condition holds.
func (s *Server) runRounds(while func() bool) (err error) {
	for wait := time.Duration(0); err == nil && !s.stopping && s.Store.Err() == nil && while(); {
		wait, err = s.round(wait)
	}
	return err
}

// round waits for up to the given time, does what is due, and returns how long the next may wait.
func (s *Server) round(wait time.Duration) (time.Duration, error) {
	events, err := s.poller.Wait(wait)
	if err != nil {
		return 0, err
	}
	s.readClock()
	began := s.now
	if s.pause.active() && s.now >= s.pause.until {
		s.unpause()
	}

	applying := s.group != nil && s.advanceGroup()

	// Those who hung up go first, or they could be handed a job that came in the same round.
	for _, event := range events {
		if event.Ready&transport.HungUp != 0 {
			event.Owner.hangUp(event.Ready&transport.Broken != 0)
		}
	}
	s.resumeParked()
	for _, event := range events {
		event.Owner.handle(event.Ready)
	}
	s.fireTimers()
	var evicting, working bool
	if s.mayRecord() {
		s.timed(eventExpiry, s.expireKeys)
		s.timed(eventEviction, func() { evicting = s.evictSome() })
	}
	s.runnable.drain((*client).takeTurn)
	trimming := s.trimTracking(trimPerRound)
	s.tracking.broadcastChanges()
	busy := s.now - began

	patience, gathering := s.commit()
	s.serveDownloads()
	s.awaitingSync.drain((*client).checkSync)
	s.sendMessages(busy)

	// Background work gets a share of a busy round, or it would catch up only by stalling the writers.
	s.timed(eventCheckpoint, func() { working = s.Store.Work(min(busy/2, time.Millisecond)) })
	if s.paused.len() > 0 && !s.Store.Congested() {
		s.paused.drain((*client).reconsider)
	}
	if s.now >= s.nextSweep {
		s.nextSweep = s.now + sweepInterval
		s.sweepClients()
	}
	if applying || working || evicting || trimming || s.runnable.len() > 0 || s.fanout.len() > 0 || s.answered.len() > 0 {
		return 0, nil
	}
	if gathering {
		return min(patience, s.timeToNextDeadline()), nil
	}
	return s.timeToNextDeadline(), nil
}

// commit sends what needs no more waiting, and writes the open batch unless that is still gathering.
func (s *Server) commit() (patience time.Duration, gathering bool) {
	s.answered.drain((*client).settle)
	s.Store.Collect()
	s.releaseOutput()
	if patience, gathering = s.Store.Gather(s.expected > 0); !gathering {
		s.timed(eventCommit, func() { s.Store.CommitUnder(s.coverWrite) })
		s.releaseOutput()
	}
	return patience, gathering
}

// releaseOutput sends what waited for the batches that are now committed.
func (s *Server) releaseOutput() {
	if committed := s.Store.Committed(); committed > s.released { // SAVE commits too
		s.released, s.expected = committed, 0
		s.held.drain(func(c *client) {
			if c.hasReply && len(c.held) > 0 && c.held[0].batch <= committed {
				s.expected++
			}
			c.release()
		})
	}
}

func (s *Server) expireKeys() {
	if at := s.Keyspace.NextExpiry(); at != 0 && at <= s.Keyspace.Now {
		s.cause, _ = s.Store.OpenBatch()
		s.Keyspace.ExpireSome()
		s.Keyspace.ServeWaiters()
	}
}

func (s *Server) timeToNextDeadline() time.Duration {
	next := s.nextSweep
	if _, at := s.timers.Next(); at != 0 {
		next = min(next, time.Duration(at))
	}
	if s.pause.active() {
		next = min(next, s.pause.until)
	} else if at := s.Keyspace.NextExpiry(); at != 0 && !s.readOnly && !s.journalFull {
		next = min(next, s.whenIs(at))
	}
	return max(next-time.Since(s.started), 0)
}
