package frameworks

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"example.org/broker/internal/brokertest"
)

// BenchmarkBullMQ compares the server CPU time that it takes to add, fetch and finish a job. With one job
// in flight each write has a sync to itself; with many, the scripts are most of the cost.
func BenchmarkBullMQ(b *testing.B) {
	const turns = 3
	for _, inFlight := range []int{1, 50} {
		b.Run(fmt.Sprint("in-flight=", inFlight), func(b *testing.B) {
			broker, redis := brokertest.Start(b), brokertest.StartRedis(b)
			var ours, theirs []float64
			for range 1 + turns {
				ours = append(ours, cpuPerJob(b, broker, inFlight))
				theirs = append(theirs, cpuPerJob(b, redis, inFlight))
			}
			ours, theirs = ours[1:], theirs[1:] // the first turn is a warm-up

			b.Logf("µs per job in each turn: broker %.0f, Redis %.0f", ours, theirs)
			b.ReportMetric(0, "ns/op") // hides it
			b.ReportMetric(median(ours), "broker-µs/job")
			b.ReportMetric(median(theirs), "redis-µs/job")
			b.ReportMetric(median(ours)/median(theirs), "broker/redis")
		})
	}
}

func cpuPerJob(b *testing.B, server *brokertest.Server, inFlight int) (microseconds float64) {
	before := cpuSeconds(b, server)
	jobs := node("bullmq-load").run(b, server, strconv.Itoa(inFlight)).reported("finished")[0]
	return (cpuSeconds(b, server) - before) * 1e6 / float64(jobs)
}

func cpuSeconds(b *testing.B, server *brokertest.Server) (total float64) {
	conn := server.Dial()
	defer conn.Close()
	for _, field := range []string{"used_cpu_user", "used_cpu_sys"} {
		text, err := conn.Info("cpu", field)
		must(b, err)
		seconds, err := strconv.ParseFloat(text, 64)
		must(b, err)
		total += seconds
	}
	return total
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
