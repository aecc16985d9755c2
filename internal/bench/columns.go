package bench

import "time"

// A column is one figure of a table that has a line for each row and server.
type column struct {
	title string
	text  func(rounds) string
}

func timing(title string, figure func(result) time.Duration) column {
	return column{title, func(rs rounds) string {
		return formatTime(rs.median(func(r result) float64 { return float64(figure(r)) }))
	}}
}

func sizing(title string, figure func(footprint) int) column {
	return column{title, func(rs rounds) string {
		return formatSize(rs.median(func(r result) float64 { return float64(figure(r.memory)) }))
	}}
}

var (
	spreadColumn = column{"Slowest to fastest round", func(rs rounds) string {
		rates := rs.sorted(result.rate)
		return formatCount(rates[0]) + " to " + formatCount(rates[len(rates)-1])
	}}
	latencyColumns = []column{
		timing("p50", func(r result) time.Duration { return r.latency.p50 }),
		timing("p99", func(r result) time.Duration { return r.latency.p99 }),
		timing("p99.9", func(r result) time.Duration { return r.latency.p999 }),
	}
	costColumns = []column{
		{"Server CPU", func(rs rounds) string { return formatTime(rs.median(result.serverCost)) }},
		{"Driver CPU", func(rs rounds) string { return formatTime(rs.median(result.driverCost)) }},
		{"Driver busy", func(rs rounds) string { return formatPercentage(rs.median(result.driverBusy)) }},
	}
	pingColumns = []column{
		timing("PING p50", func(r result) time.Duration { return r.ping.p50 }),
		timing("PING p99", func(r result) time.Duration { return r.ping.p99 }),
		timing("PING max", func(r result) time.Duration { return r.ping.max }),
	}
	memoryColumns = []column{
		sizing("Anonymous", func(f footprint) int { return f.anonymous }),
		sizing("At its peak", func(f footprint) int { return f.peak }),
		sizing("Resident", func(f footprint) int { return f.resident }),
		sizing("Each connection", func(f footprint) int { return f.perConnection }),
	}
	restartColumns = []column{
		timing("First answer after kill -9", func(r result) time.Duration { return r.elapsed }),
		sizing("Anonymous memory", func(f footprint) int { return f.peak }),
	}
)
