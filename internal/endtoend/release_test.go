package endtoend

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/config"
	"example.org/broker/internal/server"
	"example.org/broker/storage/disk/disktest"
)

// slowDisk makes durable writes slow, and stalls or fails them on request.
type slowDisk struct {
	warmUps int // writes before the test, from which the server learns that the disk is slow
	stall   sync.Mutex
	writing atomic.Int32
	failing atomic.Bool
}

func (d *slowDisk) before(call disktest.Call) error {
	if !call.Durable || call.Kind != disktest.Write {
		return nil
	}
	d.writing.Add(1)
	defer d.writing.Add(-1)
	time.Sleep(5 * time.Millisecond)
	d.stall.Lock()
	defer d.stall.Unlock()
	if d.failing.Load() {
		return disktest.ErrIO
	}
	return nil
}

// inProcess runs a server in this process. It returns a way to connect, and one to stop the server.
func inProcess(t *testing.T, dir string, options server.Options) (dial func() *brokertest.Client, stop func() error) {
	t.Helper()
	cfg := config.Default()
	cfg.Dir, options.Log = dir, zerolog.Nop()
	must(t, config.Find("port").In(&cfg).Set(brokertest.PortOf(brokertest.ReservedAddr(t))))
	must(t, config.Find("http-port").In(&cfg).Set("0"))
	must(t, config.Find("notify-keyspace-events").In(&cfg).Set("El"))
	s, err := server.Open(cfg, options)
	must(t, err)
	ended := make(chan error, 1)
	go func() { ended <- s.Run() }()
	stop = sync.OnceValue(func() error {
		s.Stop()
		return <-ended
	})
	t.Cleanup(func() { _ = stop() })
	return func() *brokertest.Client {
		c, err := brokertest.Dial(s.Addr().String())
		must(t, err)
		t.Cleanup(func() { c.Close() })
		return c
	}, stop
}

func onSlowDisk(t *testing.T, d *slowDisk) (dial func() *brokertest.Client, stop func() error) {
	t.Helper()
	dir := t.TempDir()
	fs := disktest.New(t, dir)
	fs.Intercept(d.before)
	dial, stop = inProcess(t, dir, server.Options{FS: fs})
	warmUp := dial()
	for range d.warmUps {
		_, err := warmUp.Do("INCR", "warm-up")
		must(t, err)
	}
	return dial, stop
}

// onEitherDisk runs a test where a write stalls on the loop, and where the server has learnt to write in the background.
func onEitherDisk(t *testing.T, test func(*testing.T, *slowDisk)) {
	for name, warmUps := range map[string]int{"unexpected": 0, "expected": 20} {
		t.Run(name, func(t *testing.T) { test(t, &slowDisk{warmUps: warmUps}) })
	}
}

// witnesses sends a write that stalls on the disk, and returns every client that could learn of it,
// with what it is then to receive.
func witnesses(t *testing.T, d *slowDisk, dial func() *brokertest.Client) map[*brokertest.Client]string {
	t.Helper()
	writer, reader, waiter, subscriber, unrelated := dial(), dial(), dial(), dial(), dial()
	must(t, waiter.Send("BLPOP", "q", "0"))
	await(t, unrelated, "blocked_clients", 1)
	_, err := subscriber.Do("SUBSCRIBE", "__keyevent@0__:rpush")
	must(t, err)

	d.stall.Lock()
	must(t, writer.Send("RPUSH", "q", "a", "b"))
	brokertest.Await(t, "the write", func() bool { return d.writing.Load() > 0 })
	must(t, reader.Send("LLEN", "q"))
	// What depends on no write does not wait, and shows that the server has had time to answer the rest.
	for range 20 {
		must(t, unrelated.Send("PUBLISH", "elsewhere", "m"))
		receive(t, unrelated, "0")
	}
	return map[*brokertest.Client]string{
		writer: "2", reader: "1", waiter: `["q" "a"]`, subscriber: `["message" "__keyevent@0__:rpush" "q"]`,
	}
}

func TestWhatCouldSeeAWriteLeavesOnceItIsDurable(t *testing.T) {
	onEitherDisk(t, func(t *testing.T, d *slowDisk) {
		dial, _ := onSlowDisk(t, d)
		waiting := witnesses(t, d, dial)
		d.stall.Unlock()
		for c, want := range waiting {
			receive(t, c, want)
		}
	})
}

func TestNobodyLearnsOfAWriteThatFailed(t *testing.T) {
	onEitherDisk(t, func(t *testing.T, d *slowDisk) {
		dial, stop := onSlowDisk(t, d)
		waiting := witnesses(t, d, dial)
		d.failing.Store(true)
		d.stall.Unlock()
		for c := range waiting {
			expectClosed(t, c)
		}
		if err := stop(); err == nil || !strings.Contains(err.Error(), "input/output error") {
			t.Errorf("the server ended with %v", err)
		}
	})
}

// The commands that arrive meanwhile include those that wait for the write by themselves.
func TestWritesThatStallNowAndThenLoseAndRepeatNothing(t *testing.T) {
	dir, writes := t.TempDir(), atomic.Int32{}
	fs := disktest.New(t, dir)
	fs.Intercept(func(call disktest.Call) error {
		if call.Durable && call.Kind == disktest.Write && writes.Add(1)%8 == 0 {
			time.Sleep(time.Duration(writes.Load()/8%8) * time.Millisecond) // around the time when a stand-in steps in
		}
		return nil
	})
	dial, stop := inProcess(t, dir, server.Options{FS: fs})
	const rounds = 200
	var clients sync.WaitGroup
	for every, also := range map[int]string{1: "PING", 2: "DBSIZE", 40: "SAVE", 50: "BGSAVE"} {
		c := dial()
		clients.Go(func() {
			for n := range rounds {
				reply, err := c.Do("INCR", also)
				if err == nil && n%every == 0 {
					_, err = c.Do(also)
				}
				if err != nil || reply.Int() != int64(n+1) {
					t.Errorf("increment %d beside %s gave %s, %v", n+1, also, reply, err)
					return
				}
			}
		})
	}
	clients.Wait()
	must(t, stop())
	dial, _ = inProcess(t, dir, server.Options{})
	c := dial()
	must(t, c.Send("MGET", "PING", "DBSIZE", "SAVE", "BGSAVE"))
	receive(t, c, `["200" "200" "200" "200"]`)
}
