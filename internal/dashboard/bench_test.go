package dashboard_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// BenchmarkLargeDatabase looks at 100,000 queues among 2,000,000 other keys, while another client sends
// PING once in a millisecond.
func BenchmarkLargeDatabase(b *testing.B) {
	const queues, others = 100_000, 2_000_000
	s, addr := brokertest.StartWithHTTP(b)
	operator, v := s.Dial(), visitor{t: b, url: "http://" + addr}
	load(b, operator, others, func(i int) []string { return []string{"SET", "session:" + strconv.Itoa(i), "v"} })
	load(b, operator, queues, func(i int) []string { return []string{"LPUSH", "queue:" + strconv.Itoa(i), "a", "b", "c"}[:3+i%3] })
	operator.Expect("+OK", "SAVE")

	timed := func(unit string, f func()) {
		began := time.Now()
		f()
		b.ReportMetric(float64(time.Since(began).Microseconds())/1000, unit)
	}
	pingDuring := func(name string, f func()) {
		done, times := make(chan struct{}), make(chan []time.Duration)
		go func() {
			var taken []time.Duration
			for {
				select {
				case <-done:
					times <- taken
					return
				case <-time.After(time.Millisecond):
					began := time.Now()
					_, _ = operator.Client.Do("PING") // a failure shows in the requests
					taken = append(taken, time.Since(began))
				}
			}
		}()
		f()
		close(done)
		taken := <-times
		slices.Sort(taken)
		b.ReportMetric(float64(taken[len(taken)*99/100].Microseconds())/1000, name+"-p99-ms")
		b.ReportMetric(float64(taken[len(taken)-1].Microseconds())/1000, name+"-max-ms")
	}

	cpuSeconds := func() (total float64) {
		for _, field := range []string{"used_cpu_user", "used_cpu_sys"} {
			text, _ := operator.Info("cpu", field)
			seconds, _ := strconv.ParseFloat(text, 64)
			total += seconds
		}
		return total
	}

	deepest := object{"sort": "ready", "limit": 50}
	pingDuring("rest", func() { time.Sleep(2 * time.Second) })
	before := cpuSeconds()
	pingDuring("scan", func() {
		timed("scan-ms", func() {
			timed("first-rows-ms", func() { ask[table](v, "queues", deepest) })
			for ask[table](v, "queues", deepest).Scan.Partial {
				time.Sleep(100 * time.Millisecond)
			}
		})
	})
	b.ReportMetric(cpuSeconds()-before, "scan-cpu-s")
	timed("page-ms", func() { v.await(queues, "queues", deepest) })
	timed("search-ms", func() { v.await(11, "queues", object{"search": "queue:4242"}) })
	b.ReportMetric(0, "ns/op")
}
