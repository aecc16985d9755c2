package bench

import (
	"time"

	"example.org/broker/internal/histogram"
)

// percentiles is what a report keeps of a histogram.
type percentiles struct {
	p50, p99, p999, max time.Duration
}

func summarize(h *histogram.Histogram) percentiles {
	return percentiles{h.Percentile(50), h.Percentile(99), h.Percentile(99.9), h.Percentile(100)}
}
