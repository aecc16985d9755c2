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
	fmt.Fprintf(&b, "%-20s", r.title)
	if r.count > 0 {
		fmt.Fprintf(&b, " %6s %-12s", formatCount(r.rate()), r.unit+"/s")
		if l := r.latency; l.max > 0 {
			fmt.Fprintf(&b, "  p50 %7s  p99 %7s  p99.9 %7s", formatTime(l.p50), formatTime(l.p99), formatTime(l.p999))
		} else {
			fmt.Fprintf(&b, "  %s in %s", formatCount(float64(r.count)), formatTime(r.elapsed))
		}
		fmt.Fprintf(&b, "  driver %7s each, %3s busy", formatTime(r.driverCost()), formatPercentage(r.driverBusy()))
	} else if r.elapsed > 0 {
		fmt.Fprintf(&b, " %7s", formatTime(r.elapsed))
	}
	if most := max(r.memory.anonymous, r.memory.peak); most > 0 {
		fmt.Fprintf(&b, "  up to %s", formatSize(float64(most)))
	}
	if p := r.ping; p.max > 0 {
		fmt.Fprintf(&b, "  PING p50 %s  p99 %s  max %s", formatTime(p.p50), formatTime(p.p99), formatTime(p.max))
	}
	return b.String()
}

// serverCost and driverCost are nanoseconds of processor time for each unit.
func (r result) serverCost() float64 { return float64(r.serverCPU) / float64(r.count) }
func (r result) driverCost() float64 { return float64(r.driverCPU) / float64(r.count) }

// driverBusy returns the percentage of a core that the driver used. Near 100,
// the rate is the driver's limit and not the server's.
func (r result) driverBusy() float64 { return 100 * float64(r.driverCPU) / float64(r.elapsed) }

func formatCount(n float64) string { return threeDigits(n, "", "k", "M", "G") }

func formatTime[T time.Duration | float64](nanoseconds T) string {
	return threeDigits(float64(nanoseconds), " ns", " µs", " ms", " s")
}

// formatSize counts as the flags do: a MB is 1,024 KB.
func formatSize(bytes float64) string {
	if bytes < 1<<20 {
		return threeDigits(bytes/(1<<10), " KB")
	}
	return threeDigits(bytes/(1<<20), " MB")
}

func formatPercentage(n float64) string { return fmt.Sprintf("%.0f%%", n) }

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
