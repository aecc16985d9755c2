package bench

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// String puts a result on one line, in columns that line up with the next one's.
func (r result) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-20s %6s %-12s", r.title, formatCount(r.rate()), r.unit+"/s")
	if l := r.latency; l.max > 0 {
		fmt.Fprintf(&b, "  p50 %7s  p99 %7s  p99.9 %7s", formatTime(l.p50), formatTime(l.p99), formatTime(l.p999))
	} else {
		fmt.Fprintf(&b, "  %s in %s", formatCount(float64(r.count)), formatTime(r.elapsed))
	}
	fmt.Fprintf(&b, "  driver %7s each, %2.0f%% busy", formatTime(r.each(r.driverCPU)), r.driverBusy())
	if p := r.ping; p.max > 0 {
		fmt.Fprintf(&b, "  PING p50 %s  p99 %s  max %s", formatTime(p.p50), formatTime(p.p99), formatTime(p.max))
	}
	return b.String()
}

// each returns one unit's share of total, in nanoseconds.
func (r result) each(total time.Duration) float64 { return float64(total) / float64(r.count) }

func (r result) serverCost() float64 { return r.each(r.serverCPU) }

// driverBusy returns the percentage of a core that the driver used. Near 100,
// the rate is the driver's limit and not the server's.
func (r result) driverBusy() float64 { return 100 * float64(r.driverCPU) / float64(r.elapsed) }

func formatCount(n float64) string { return threeDigits(n, "", "k", "M", "G") }

func formatTime[T time.Duration | float64](nanoseconds T) string {
	return threeDigits(float64(nanoseconds), " ns", " µs", " ms", " s")
}

func formatRatio(ratio float64) string {
	if ratio == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", ratio)
}

// threeDigits rounds n to three digits of the largest unit that fits. Each unit
// is a thousand of the one before. Zero stands for what was not measured.
func threeDigits(n float64, units ...string) string {
	if n == 0 {
		return "-"
	}
	for ; n >= 999.5 && len(units) > 1; units = units[1:] {
		n /= 1000
	}
	decimals := 0
	switch {
	case n < 9.995:
		decimals = 2
	case n < 99.95:
		decimals = 1
	}
	return strconv.FormatFloat(n, 'f', decimals, 64) + units[0]
}
