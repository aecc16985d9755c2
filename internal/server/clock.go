package server

import "time"

// clockStep is the least change in the wall clock, beyond the time that passed, that counts as a jump.
const clockStep = time.Second

// clock is the loop's time. Time-outs run on the monotonic now; only keys see the wall clock.
type clock struct {
	wall    func() time.Time
	started time.Time
	now     time.Duration // since started
	epoch   time.Duration // the Unix time when now was 0, as the wall clock last had it
	jumps   int64
}

func newClock(wall func() time.Time) clock {
	if wall == nil {
		wall = time.Now
	}
	return clock{wall: wall, started: time.Now(), epoch: time.Duration(wall().UnixNano())}
}

// readClock reads both clocks.
func (s *Server) readClock() {
	before := s.epoch
	s.readBoth()
	if (s.epoch - before).Abs() < clockStep {
		return
	}
	// A process that was stopped between the two readings sees a jump that was none.
	if s.readBoth(); (s.epoch - before).Abs() >= clockStep {
		s.clockJumped(s.epoch - before)
	}
}

func (s *Server) readBoth() {
	wall := s.wall()
	s.now = time.Since(s.started)
	s.epoch = time.Duration(wall.UnixNano()) - s.now
	s.Keyspace.Now = wall.UnixMilli()
}

// clockJumped has the blocked commands run again that wait for a time of day, since their alarms were set
// by the clock as it was.
func (s *Server) clockJumped(by time.Duration) {
	s.jumps++
	s.log.Warn().Stringer("by", by.Round(time.Millisecond)).Msg("the wall clock jumped: stored deadlines follow it, time-outs do not")
	for _, c := range s.clients {
		if w := &c.wait; w.active() && w.alarm.At() != int64(w.deadline) {
			s.timers.Set(&w.alarm, c, int64(s.now))
		}
	}
}

// tick is a cheaper readClock, for use within a round.
func (s *Server) tick() {
	s.now = time.Since(s.started)
	s.Keyspace.Now = (s.epoch + s.now).Milliseconds()
}

// whenIs returns the loop's time for a Unix time in milliseconds, or a day from now if that is sooner.
func (s *Server) whenIs(unixMilli int64) time.Duration {
	return time.Duration(min(unixMilli, s.Keyspace.Now+(24*time.Hour).Milliseconds()))*time.Millisecond - s.epoch
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }
