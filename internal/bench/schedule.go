package bench

import (
	"math"
	"time"
)

const never = time.Duration(math.MaxInt64)

// A schedule decides when each message may be sent. Like every instant in a
// trial, its times count from the trial's start.
type schedule struct {
	count    uint64        // no more messages than this
	deadline time.Duration // and none from this time on
	interval float64       // nanoseconds between messages; zero is as fast as the server goes
}

func newSchedule(w workload) schedule {
	s := schedule{count: math.MaxUint64, deadline: never}
	if w.rate > 0 {
		s.interval = float64(time.Second) / float64(w.rate)
	}
	switch {
	case w.backlog > 0:
		s.count = uint64((w.backlog + w.size - 1) / w.size)
	case w.rate > 0:
		// A server that falls behind still owes every message that was offered.
		s.count = uint64(math.Ceil(w.duration.Seconds() * float64(w.rate)))
	default:
		s.deadline = w.duration
	}
	return s
}

// due returns when the message with this number should leave, or never. At a
// fixed rate that may be long ago. Latency counts from then, so a stalled server
// is charged for all the messages that it held up, not only for those in flight.
func (s *schedule) due(number uint64, now time.Duration) time.Duration {
	switch {
	case number >= s.count || now >= s.deadline:
		return never
	case s.interval > 0:
		return time.Duration(float64(number) * s.interval)
	default:
		return now
	}
}

func (s *schedule) stop() { s.count = 0 }

// elapsed returns the share of the schedule that has passed, from 0 to 1.
func (s *schedule) elapsed(sent uint64, now time.Duration) float64 {
	if s.due(sent, now) == never {
		return 1
	}
	return max(float64(sent)/float64(s.count), float64(now)/float64(s.deadline))
}
