package endtoend

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// diskUse is what du would say. A file may go while it looks.
func diskUse(dir string) (bytes int) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if stat, err := entry.Info(); err == nil {
				bytes += int(stat.Sys().(*syscall.Stat_t).Blocks) * 512
			}
		}
		return nil
	})
	return bytes
}

// soak is traffic of every kind, over data whose size stays the same.
type soak struct {
	t             *testing.T
	s             *brokertest.Server
	c, subscriber *brokertest.Conn
	random        *rand.Rand
	queues        []jobQueue
	backlog       int // jobs, so that they pass through Badger
	round         int
}

func (k *soak) step() {
	t, c := k.t, k.c
	k.round++
	// One queue is busy and the others are slow, so that value logs die both whole and in part.
	for i, q := range []*jobQueue{&k.queues[0], &k.queues[1+k.random.IntN(len(k.queues)-1)]} {
		q.push(t, c, 200-180*i)
		q.drain(t, c, k.backlog/(1+i*len(k.queues)))
	}

	key := func(prefix string) string { return prefix + strconv.Itoa(k.random.IntN(k.backlog/4)) }
	var commands [][]string
	for range 20 {
		commands = append(commands,
			[]string{"XADD", "s", "MAXLEN", "~", strconv.Itoa(k.backlog / 4), "*", "f", padding},
			[]string{"SET", "brief" + strconv.Itoa(k.random.Int()), "v", "PX", "500"},
			[]string{"HSET", "h", key(""), padding[:50]}, []string{"ZADD", "z", strconv.Itoa(k.round), key("")},
			[]string{"EVAL", "return redis.call('INCR', KEYS[1])", "1", key("n")})
	}
	replies := pipeline(t, c, append(commands, []string{"PUBLISH", "soak", "m"}, []string{"XREADGROUP", "GROUP", "g", "c", "STREAMS", "s", ">"})...)
	ack := []string{"XACK", "s", "g"}
	for _, entry := range replies[len(replies)-1].Elems[0].Elems[1].Elems {
		ack = append(ack, entry.Elems[0].Text)
	}
	c.Expect("20", ack...)
	receive(t, k.subscriber.Client, `["message" "soak" "m"]`)
	vanish(t, k.s.Addr, k.round)
}

func TestLoadThatStaysTheSameTakesNoMoreOverTime(t *testing.T) {
	s := brokertest.Start(t)
	k := &soak{t: t, s: s, c: s.Dial(), subscriber: s.Dial(), random: rand.New(rand.NewPCG(1, 1)), backlog: sized(4000, 200_000)}
	for i := range 101 {
		k.queues = append(k.queues, jobQueue{key: "q" + strconv.Itoa(i)})
	}
	k.c.Do("XGROUP", "CREATE", "s", "g", "0", "MKSTREAM")
	k.subscriber.Do("SUBSCRIBE", "soak")
	for i := range k.queues {
		for q := &k.queues[i]; q.len() < k.backlog/(1+min(i, 1)*len(k.queues)); {
			q.push(t, k.c, 40)
		}
	}

	// The slack is what comes and goes anyway: garbage, journal files, value logs that wait for their turn.
	gauges := []struct {
		name    string
		read    func() int
		slack   int
		samples []int
	}{
		{name: "MB of memory", read: func() int { return info(t, k.c.Client, "used_memory_rss_anon") >> 20 }, slack: 64},
		{name: "MB of disk", read: func() int { return diskUse(s.Dir) >> 20 }, slack: 192},
		{name: "goroutines", read: func() int { return info(t, k.c.Client, "goroutines") }, slack: 8},
		{name: "descriptors", slack: 8, read: func() int {
			files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.Pid))
			must(t, err)
			return len(files)
		}},
	}
	const samples = 60
	began, length := time.Now(), time.Duration(sized(3, 600))*time.Second
	for n := range samples {
		for k.step(); time.Since(began) < length*time.Duration(n+1)/samples; {
			k.step()
		}
		for i, g := range gauges {
			gauges[i].samples = append(gauges[i].samples, g.read())
		}
	}
	t.Logf("%d rounds; checkpoints wrote %d MB, and %d MB were moved", k.round,
		info(t, k.c.Client, "checkpoint_bytes")>>20, info(t, k.c.Client, "store_moved_bytes")>>20)
	for _, g := range gauges {
		var medians []int // of each quarter
		for quarter := range slices.Chunk(g.samples, samples/4) {
			medians = append(medians, slices.Sorted(slices.Values(quarter))[len(quarter)/2])
		}
		if t.Logf("%s: %d, and %d at most", g.name, medians, slices.Max(g.samples)); medians[3] > medians[1]+g.slack {
			t.Errorf("the %s keep growing", g.name)
		}
	}
}

// It takes a small disk for small value logs, and at full size the usual one.
func TestLoadOfQueuesOfWhichOnlySomeDrainGivesItsSpaceBack(t *testing.T) {
	test := func(t *testing.T, s *brokertest.Server) {
		c, count := s.Dial(), sized(2500, 100_000)
		const jobs = 20
		each := func(command func(key string, i int) []string) {
			for some := range slices.Chunk(repeated(count, func(i int) []string { return command("q"+strconv.Itoa(i), i) }), 100) {
				pipeline(t, c, some...)
			}
		}
		each(func(key string, _ int) []string { return (&jobQueue{key: key}).pushCommand(jobs) })
		c.Do("SAVE")
		each(func(key string, i int) []string {
			if i%10 == 0 {
				return []string{"PING"}
			}
			return [][]string{{"DEL", key}, {"LTRIM", key, "1", "0"}, {"LPOP", key, "1000"}}[i%3]
		})
		c.Do("BGSAVE")
		began, full := time.Now(), count*jobs*jobSize
		eventually(t, c, "space coming back", func() bool { return info(t, c.Client, "store_bytes") < full/4 })
		t.Logf("%d MB came down to %d MB in %v", full>>20, info(t, c.Client, "store_bytes")>>20, time.Since(began))
		for i := 0; i < count; i += 10 {
			(&jobQueue{key: "q" + strconv.Itoa(i), pushed: jobs}).drain(t, c, 0)
		}
	}
	if sized(0, 1) == 1 {
		test(t, brokertest.Start(t))
	} else {
		onSmallDisk(t, 256, func(d *smallDisk) { test(d.t, d.start()) })
	}
}
