package conformance

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// shape is how a backlog is spread.
type shape struct {
	name       string
	keys, size int
	each       int // jobs in a key; 0 for as many as the backlog's size calls for
	stream     bool
}

// By default the backlogs are small, and only the cache's own figures are checked. BACKLOG_MB fills that
// much into a broker on its defaults, and checks the memory of the whole process.
func TestBacklogStaysOnDisk(t *testing.T) {
	t.Parallel()
	const smallBudget = 16 << 20
	megabytes, keys, flags := brokertest.EnvInt(t, "BACKLOG_MB", 0), 100_000, []string(nil)
	shapes := []shape{{name: "1MB-jobs", keys: 1, size: 1 << 20}}
	full := megabytes > 0
	if full {
		shapes = append(shapes, shape{name: "16MB-jobs", keys: 1, size: 16 << 20}, shape{name: "64MB-jobs", keys: 1, size: 64 << 20},
			shape{name: "tiny-lists", keys: keys, size: 100, each: 5}, shape{name: "short-lists", keys: keys, size: 100, each: 30})
	} else {
		megabytes, keys, flags = 40, 1000, command("--cache-size", smallBudget)
	}
	shapes = append(shapes, shape{name: "one-list", keys: 1, size: 1 << 10}, shape{name: "one-stream", keys: 1, size: 1 << 10, stream: true},
		shape{name: "many-lists", keys: keys, size: 1 << 10}, shape{name: "many-streams", keys: keys, size: 1 << 10, stream: true})

	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			server := brokertest.Start(t, flags...)
			conn, peaks := server.Dial(), watchPeaks(t, server)
			jobs := s.keys * s.each
			if jobs == 0 {
				jobs = megabytes << 20 / s.size
			}
			t.Logf("fill: %s", runPaced(t, conn, jobs, s.size, s.add))
			t.Logf("drain: %s", runPaced(t, conn, jobs, s.size, s.take))
			t.Logf("peaks: %d MB anonymous, %d MB in the cache", peaks.anonymous.Load()>>20, peaks.cache.Load()>>20)

			// A request is held several times over on its way to the disk and back.
			if limit := int64(256<<20 + 8*s.size); full && peaks.anonymous.Load() > limit {
				t.Errorf("the broker took more than %d MB", limit>>20)
			}
			if !full && peaks.cache.Load() > 2*smallBudget {
				t.Errorf("the cache outgrew its budget of %d MB", smallBudget>>20)
			}
		})
	}
}

func TestShortListsStayWithTheirKeysUpToALimit(t *testing.T) {
	t.Parallel()
	s := shape{keys: 2000, size: 100}
	for _, c := range []struct {
		budget int
		fit    bool
	}{{16 << 20, true}, {500 << 10, false}} {
		server := brokertest.Start(t, "--cache-size", strconv.Itoa(c.budget))
		conn := server.Dial()
		runPaced(t, conn, 5*s.keys, s.size, s.add)
		conn.Expect("+OK", "SAVE")
		runPaced(t, conn, 3*s.keys, s.size, func(n int) ([]string, func(reply) bool) { return s.add(5*s.keys + n) })
		runPaced(t, conn, 7*s.keys, s.size, s.take)
		stat := func(field string) int {
			n, err := strconv.Atoi(serverField(t, server, field))
			must(t, err)
			return n
		}
		used := stat("cache_stored_bytes") + stat("cache_unstored_bytes") + stat("cache_loads")
		if inlined := stat("cache_inlined_bytes"); c.fit != (used == 0) || inlined <= 0 || inlined > c.budget {
			t.Errorf("with a budget of %d, the cache's figures add up to %d, and %d bytes are with their keys", c.budget, used, inlined)
		}
	}
}

func (s shape) job(n int) (key, id, payload string) {
	label := strconv.Itoa(n)
	return "q" + strconv.Itoa(n%s.keys), strconv.Itoa(n+1) + "-0", label + strings.Repeat(".", s.size-len(label))
}

func (s shape) add(n int) ([]string, func(reply) bool) {
	key, id, payload := s.job(n)
	if s.stream {
		return []string{"XADD", key, id, "job", payload}, func(r reply) bool { return r.Text == id }
	}
	return []string{"LPUSH", key, payload}, func(r reply) bool { return r.Int() == int64(n/s.keys+1) }
}

func (s shape) take(n int) ([]string, func(reply) bool) {
	key, id, payload := s.job(n)
	if s.stream {
		return []string{"XRANGE", key, id, id}, func(r reply) bool { return len(r.Elems) == 1 && r.Elems[0].Elems[1].Elems[1].Text == payload }
	}
	return []string{"RPOP", key}, func(r reply) bool { return r.Text == payload }
}

// runPaced sends count commands that concern about size bytes each, checks their replies, and describes its pace.
func runPaced(t *testing.T, conn *brokertest.Conn, count, size int, request func(n int) ([]string, func(reply) bool)) string {
	t.Helper()
	start, slowest, depth := time.Now(), time.Duration(0), max(min(512, 512<<10/size), 1)
	for first := 0; first < count; first += depth {
		var commands [][]string
		var checks []func(reply) bool
		for n := first; n < min(first+depth, count); n++ {
			args, check := request(n)
			commands, checks = append(commands, args), append(checks, check)
		}
		sent := time.Now()
		if err := conn.SendRaw(brokertest.Encode(commands...)); err != nil {
			t.Fatal(err)
		}
		for i, check := range checks {
			if got, err := conn.Receive(); err != nil || !check(got) {
				t.Fatalf("%.100s: %.100s %v", brokertest.FormatCommand(commands[i]), got, err)
			}
		}
		slowest = max(slowest, time.Since(sent))
	}
	took := time.Since(start)
	return fmt.Sprintf("%d commands in %v, %.0f a second; the slowest %d took %v",
		count, took.Round(time.Millisecond), float64(count)/took.Seconds(), depth, slowest.Round(time.Millisecond))
}

// peaks are the most bytes that a broker has had in its cache, and as anonymous memory.
type peaks struct{ cache, anonymous atomic.Int64 }

func watchPeaks(t *testing.T, server *brokertest.Server) *peaks {
	p, conn, stopped := &peaks{}, server.Dial(), make(chan struct{})
	t.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		for ; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			info, _ := conn.Client.Do("INFO", "stats", "memory") // the test's own connection notices a failure
			field := func(name string) (n int64) {
				_, rest, _ := strings.Cut(info.Text, "\n"+name+":")
				_, _ = fmt.Sscan(rest, &n)
				return n
			}
			p.cache.Store(max(p.cache.Load(), field("cache_stored_bytes")+field("cache_unstored_bytes")+field("cache_fetched_bytes")))
			p.anonymous.Store(max(p.anonymous.Load(), field("used_memory_rss_anon")))
		}
	}()
	return p
}

// Pending entries are delivered to a few consumers, claimed by another, and acknowledged out of order.
// PENDING=5000000 runs it at full size, and BROKER_TEST_SERVER=redis-server gives Redis's figures.
func TestManyPendingEntries(t *testing.T) {
	t.Parallel()
	const batch = 100
	batches := brokertest.EnvInt(t, "PENDING", 20_000) / batch
	server := brokertest.Start(t)
	conn, peaks := server.Dial(), watchPeaks(t, server)
	s := shape{keys: 1, size: 100, stream: true}
	run := func(what string, count, size int, request func(n int) ([]string, func(reply) bool)) {
		pace := runPaced(t, conn, count, size, request)
		t.Logf("%s: %s; %d MB anonymous at most", what, pace, peaks.anonymous.Load()>>20)
	}
	ids := func(n int) (ids []string) {
		for i := range batch {
			_, id, _ := s.job(n*7919%batches*batch + i) // a prime, so every batch has its turn
			ids = append(ids, id)
		}
		return ids
	}

	const one = 1 << 20 // a size at which commands are sent one at a time
	conn.Expect("+OK", "XGROUP", "CREATE", "q0", "g", "0", "MKSTREAM")
	run("XADD", batches*batch, s.size, s.add)
	run("XREADGROUP", batches, one, func(n int) ([]string, func(reply) bool) {
		return command("XREADGROUP", "GROUP", "g", n%8, "COUNT", batch, "STREAMS", "q0", ">"),
			func(r reply) bool { return len(r.Elems) == 1 && len(r.Elems[0].Elems[1].Elems) == batch }
	})
	run("XCLAIM", batches/10, one, func(n int) ([]string, func(reply) bool) {
		return command("XCLAIM", "q0", "g", "other", 0, ids(n)), func(r reply) bool { return len(r.Elems) == batch }
	})
	run("XACK", batches, one, func(n int) ([]string, func(reply) bool) {
		return command("XACK", "q0", "g", ids(n)), func(r reply) bool { return r.Int() == batch }
	})
	conn.Expect("[0 ...]", "XPENDING", "q0", "g")
}

func TestBenchTimesARestart(t *testing.T) {
	t.Parallel()
	cmd := brokertest.Command(t, "bench", "restart", "backlog", "backlog-stream", "--bytes", "1MB", "--rounds", "1",
		"--servers", "redis", "--redis", brokertest.RedisPath(t), "--dir", t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "| backlog-stream | Redis, synced |") {
		t.Fatalf("%v: %s", err, out)
	}
}
