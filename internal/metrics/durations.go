package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	commandDuration = family{"command_duration_seconds", "The time that commands ran, without waiting or committing.", []string{"command"}}
	commitDuration  = family{"commit_duration_seconds", "The time to write and sync a batch, in a group on a majority.", nil}
)

// buckets are the bounds of a histogram in microseconds. They are powers of two, as the broker counts.
type buckets struct{ first, last, factor int64 }

var (
	commandBuckets = buckets{1, 1 << 22, 4} // coarser, since each command has them
	commitBuckets  = buckets{1 << 5, 1 << 23, 2}
)

func (s *scrape) addCommitDurations(info fields) {
	s.addHistogram(commitDuration, commitBuckets, info.within("journal_write_histogram_usec"), info.number("journal_write_usec"))
}

func (s *scrape) addCommandDurations(info fields) error {
	reply, err := s.conn.Do("LATENCY", "HISTOGRAM")
	for i := 0; i < len(reply.Elems); i += 2 {
		name, totals := reply.At(i).Text, fieldsOf(reply.At(i+1).Field("histogram_usec"))
		s.addHistogram(commandDuration, commandBuckets, totals, info.within("cmdstat_"+name).number("usec"), name)
	}
	return err
}

// addHistogram takes the running total at each number of microseconds at which it rises.
func (s *scrape) addHistogram(f family, b buckets, totals fields, microseconds float64, labels ...string) {
	var count uint64
	upTo := map[float64]uint64{}
	for bound := int64(1); bound > 0; bound *= 2 {
		count = max(count, uint64(totals.number(strconv.FormatInt(bound, 10))))
		if bound == b.first && bound <= b.last {
			upTo[float64(bound)/micro] = count
			b.first *= b.factor
		}
	}
	s.samples = append(s.samples, prometheus.MustNewConstHistogram(s.desc(f), count, microseconds/micro, upTo, labels...))
}
