// Package histogram counts durations, for percentiles.
package histogram

import (
	"math"
	"math/bits"
	"time"
)

// precision is the number of bits kept after a duration's leading one, which puts every percentile
// within 1% of the truth.
const precision = 7

// Histogram counts durations in buckets that widen with their value, so that recording takes a few
// instructions. It has 1 KB of buckets for each doubling up to the longest. The zero value is empty.
type Histogram struct {
	buckets []int64
	max     time.Duration
}

// Record counts a duration.
func (h *Histogram) Record(d time.Duration) {
	d = max(d, 0)
	shift := max(bits.Len64(uint64(d))-precision-1, 0)
	i := shift<<precision + int(d>>shift)
	if h.max = max(h.max, d); i >= len(h.buckets) {
		h.buckets = append(h.buckets, make([]int64, i+1-len(h.buckets))...)
	}
	h.buckets[i]++
}

// Count is the number of durations.
func (h *Histogram) Count() (total int64) {
	for _, n := range h.buckets {
		total += n
	}
	return total
}

// Percentile returns the duration that p percent of all do not exceed, or zero if there are none.
func (h *Histogram) Percentile(p float64) time.Duration {
	rank := int64(math.Ceil(float64(h.Count()) * p / 100))
	for ceiling, n := range h.Buckets {
		if rank -= n; rank <= 0 {
			return ceiling
		}
	}
	return h.max
}

// Buckets yields the longest duration and the count of each bucket that is not empty, the shortest first.
func (h *Histogram) Buckets(yield func(ceiling time.Duration, count int64) bool) {
	for i, n := range h.buckets {
		shift := max(i>>precision-1, 0)
		if n > 0 && !yield(min(time.Duration(i-shift<<precision+1)<<shift-1, h.max), n) {
			return
		}
	}
}
