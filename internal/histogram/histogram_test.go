package histogram

import (
	"testing"
	"time"
)

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	for _, unit := range []time.Duration{time.Nanosecond, time.Microsecond, time.Second} {
		var h Histogram
		for n := range time.Duration(10_000) {
			h.Record((n + 1) * unit)
		}
		for p, n := range map[float64]time.Duration{1: 100, 50: 5000, 99: 9900, 99.9: 9990, 100: 10_000} {
			if got, want := h.Percentile(p), n*unit; got < want || got > want+want/100 {
				t.Errorf("p%v is %v, want %v", p, got, want)
			}
		}
	}
	if got := new(Histogram).Percentile(50); got != 0 {
		t.Errorf("an empty histogram gives %v", got)
	}
}
