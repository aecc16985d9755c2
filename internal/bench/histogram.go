package bench

import (
	"math"
	"math/bits"
	"time"
)

// precision is the number of bits kept after a duration's leading one, which
// puts every percentile within 1% of the truth.
const precision = 7

// A histogram counts durations in buckets that widen with their value, so that
// recording takes a few instructions and no memory.
type histogram struct {
	buckets [(64 - precision) << precision]int64
	max     time.Duration
}

func (h *histogram) record(d time.Duration) {
	d = max(d, 0)
	h.max = max(h.max, d)
	shift := max(bits.Len64(uint64(d))-precision-1, 0)
	h.buckets[shift<<precision+int(d>>shift)]++
}

// percentile returns the duration that p percent of the samples do not exceed,
// or zero if there are none.
func (h *histogram) percentile(p float64) time.Duration {
	var total int64
	for _, n := range h.buckets[:] {
		total += n
	}
	rank := int64(math.Ceil(float64(total) * p / 100))
	for i, n := range h.buckets[:] {
		if rank -= n; rank <= 0 {
			return min(bucketCeiling(i), h.max)
		}
	}
	return h.max
}

func bucketCeiling(i int) time.Duration {
	shift := max(i>>precision-1, 0)
	return time.Duration(i-shift<<precision+1)<<shift - 1
}

// percentiles is what a report keeps of a histogram.
type percentiles struct {
	p50, p99, p999, max time.Duration
}

func (h *histogram) summary() percentiles {
	return percentiles{h.percentile(50), h.percentile(99), h.percentile(99.9), h.max}
}
