package server_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/config"
	"example.org/broker/internal/server"
)

// slowBroker runs in the test's own process, on a disk whose reads the test holds up or fails.
type slowBroker struct {
	*testing.T
	addr    string
	control *slowConn
	stopped chan error

	gate          sync.RWMutex // locked while reads are held up
	held          bool
	reads         atomic.Int64
	failFrom      atomic.Int64 // if positive, counts down the chunks that are read until one is damaged
	read, damaged sync.Map
}

type slowConn struct {
	*brokertest.Client
	t *testing.T
}

func startSlow(t *testing.T, cacheSize int64) *slowBroker {
	cfg, port := config.Default(), netip.MustParseAddrPort(brokertest.ReservedAddr(t)).Port()
	cfg.Dir, cfg.Port, cfg.HTTP.Port, cfg.CacheSize = t.TempDir(), int64(port), config.AutoPort{}, cacheSize
	s, err := server.Open(cfg, server.Options{})
	if err != nil {
		t.Fatal(err)
	}
	b := &slowBroker{T: t, addr: s.Addr().String(), stopped: make(chan error, 1)}
	s.Store.Chunks().InterceptReads(func(id uint64) error {
		b.reads.Add(1)
		time.Sleep(200 * time.Microsecond)
		b.gate.RLock()
		defer b.gate.RUnlock()
		if _, again := b.read.Swap(id, true); !again && b.failFrom.Add(-1) == 0 {
			b.damaged.Store(id, true)
		}
		if _, damaged := b.damaged.Load(id); damaged {
			return errors.New("unreadable")
		}
		return nil
	})
	go func() { b.stopped <- s.Run() }()
	t.Cleanup(func() {
		b.release()
		s.Stop()
		if err := <-b.stopped; err != nil {
			t.Error(err)
		}
	})
	b.control = b.dial()
	return b
}

func (b *slowBroker) dial() *slowConn {
	client, err := brokertest.Dial(b.addr)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { client.Close() })
	return &slowConn{client, b.T}
}

func (b *slowBroker) hold() {
	b.gate.Lock()
	b.held = true
}

func (b *slowBroker) release() {
	if b.held {
		b.held = false
		b.gate.Unlock()
	}
}

// job is the n-th element of a list from fill, or the value of the entry n-1.
func job(n int) string { return fmt.Sprintf("%-1000d", n) }

// fill stores so many jobs in the key "list", and in a stream.
func (b *slowBroker) fill(stream string, count int) {
	b.control.expect("OK", "EVAL", `for n = 1, ARGV[1] do local job = n .. string.rep(' ', 1000 - #tostring(n))
		redis.call('RPUSH', KEYS[1], job) redis.call('XADD', KEYS[2], n .. '-1', 'job', job) end return 'OK'`,
		"2", "list", stream, strconv.Itoa(count))
	b.store()
}

func (b *slowBroker) store() { b.control.expect("OK", "SAVE") }

// evict returns once nothing stored is in a cache of size 0.
func (b *slowBroker) evict() { b.await("cache_stored_bytes", 0) }

func (b *slowBroker) stat(field string) int {
	b.Helper()
	text, err := b.control.Info("stats", field)
	n, wrong := strconv.Atoi(text)
	if err != nil || wrong != nil {
		b.Fatalf("%s: %v", field, errors.Join(err, wrong))
	}
	return n
}

func (b *slowBroker) await(field string, want int) {
	b.Helper()
	if err := brokertest.Poll(func() (bool, error) { return b.stat(field) == want, nil }); err != nil {
		b.Fatalf("%s is %d, want %d", field, b.stat(field), want)
	}
}

// park has a new client send a pipeline, and returns once that waits for the disk.
func (b *slowBroker) park(commands ...string) *slowConn {
	b.Helper()
	c, before := b.dial(), b.stat("parked_clients")
	if err := c.SendRaw([]byte(strings.Join(commands, "\r\n") + "\r\n")); err != nil {
		b.Fatal(err)
	}
	b.await("parked_clients", before+1)
	return c
}

func (c *slowConn) do(args ...string) brokertest.Reply {
	c.t.Helper()
	got, err := c.Do(args...)
	if err != nil {
		c.t.Fatalf("%s: %v", args, err)
	}
	return got
}

func (c *slowConn) expect(want string, args ...string) {
	c.t.Helper()
	if got := c.do(args...); !says(got, want) {
		c.t.Fatalf("%.100s: got %.100s, want %.100s", args, got, want)
	}
}

func (c *slowConn) receive(wanted ...string) {
	c.t.Helper()
	for _, want := range wanted {
		if got, err := c.Receive(); err != nil || !says(got, want) {
			c.t.Fatalf("got %.100s (%v), want %.100s", got, err, want)
		}
	}
}

// says reports whether a reply, or else the last element of one, has some text or is an error that ends in it.
func says(r brokertest.Reply, text string) bool {
	if len(r.Elems) > 0 {
		return says(r.Elems[len(r.Elems)-1], text)
	}
	return r.Text == text || r.String() == text || r.Kind == brokertest.Error && strings.HasSuffix(r.Text, text)
}

func coldBroker(t *testing.T, jobs int) *slowBroker {
	b := startSlow(t, 0)
	b.fill("stream", jobs)
	b.evict()
	return b
}

func TestOthersAreServedWhileACommandWaitsForTheDisk(t *testing.T) {
	b := coldBroker(t, 200)
	b.hold()
	first := b.park("ECHO before", "LPOP list", "ECHO after")
	second := b.park("BLPOP list 0")
	reader := b.park("XRANGE stream 70 70")
	first.receive("before")
	b.control.expect("200", "LLEN", "list")
	b.control.expect("1", "RPUSH", "other", "x")
	b.control.expect("x", "LPOP", "other")
	b.release()
	first.receive(job(1), "after")
	second.receive(job(2))
	reader.receive(job(70))
}

func TestACommandThatWaitedCountsOnce(t *testing.T) {
	b := coldBroker(t, 200)
	monitor := b.dial()
	monitor.expect("OK", "MONITOR")
	b.control.expect("OK", "CONFIG", "RESETSTAT")
	c := b.dial()
	if err := c.SendRaw([]byte("CLIENT REPLY SKIP\r\nLINDEX list 100\r\nLINDEX list 5\r\n")); err != nil {
		t.Fatal(err)
	}
	c.receive(job(6))
	calls, _ := c.Info("commandstats", "cmdstat_lindex")
	if !strings.HasPrefix(calls, "calls=2,") || !strings.Contains(calls, "failed_calls=0") || b.stat("keyspace_hits") != 2 || b.stat("cache_misses") < 2 {
		t.Errorf("%s, with %d hits and %d misses of the cache", calls, b.stat("keyspace_hits"), b.stat("cache_misses"))
	}
	shown := 0
	for line := ""; !strings.Contains(line, "commandstats"); shown += strings.Count(line, "LINDEX") {
		got, err := monitor.Receive()
		if line = got.Text; err != nil {
			t.Fatal(err)
		}
	}
	if shown != 2 {
		t.Errorf("MONITOR showed %d commands, want 2", shown)
	}
}

func TestAWaitingWriteHasNotHappenedYet(t *testing.T) {
	b := coldBroker(t, 200)
	b.hold()
	b.control.expect("OK", "WATCH", "list")
	popper := b.park("LPOP list")
	for _, step := range [][2]string{{"MULTI", "OK"}, {"PING", "QUEUED"}, {"EXEC", "PONG"}} {
		b.control.expect(step[1], step[0])
	}

	b.control.expect("OK", "CLIENT", "PAUSE", "600000", "WRITE")
	b.release()
	b.await("parked_clients", 0)
	b.control.expect("200", "LLEN", "list")
	b.control.expect("OK", "CLIENT", "UNPAUSE")
	popper.receive(job(1))
}

func TestAWaitingCommandSeesWhatHappenedMeanwhile(t *testing.T) {
	b := coldBroker(t, 200)
	b.hold()
	popper, halfClosed, killed := b.park("LPOP list"), b.park("XRANGE stream 9 9"), b.park("CLIENT ID", "XDEL stream 9-1")
	id, err := killed.Receive()
	if err = errors.Join(err, halfClosed.CloseWrite()); err != nil {
		t.Fatal(err)
	}
	b.control.expect("1", "CLIENT", "KILL", "ID", id.String())
	b.control.expect("OK", "SET", "list", "a string")
	b.release()
	popper.receive("wrong kind of value")
	halfClosed.receive(job(9))
	b.await("parked_clients", 0)
	b.control.expect("200", "XLEN", "stream")
}

func TestACommandMayNeedMoreThanTheCacheHolds(t *testing.T) {
	const jobs = 12_000
	b := coldBroker(t, jobs)
	b.control.expect(strconv.Itoa(jobs-1), "LPOS", "list", job(jobs))
	b.control.expect("1", "LREM", "list", "-1", job(2))
	b.control.expect("1", "COPY", "stream", "copy")
	b.control.expect(job(jobs), "XRANGE", "copy", "-", "+")
}

func TestSequentialReadersAreReadAhead(t *testing.T) {
	const jobs, batch = 6000, 50
	b := startSlow(t, 4<<20)
	b.fill("stream", jobs)
	b.control.expect("OK", "XGROUP", "CREATE", "stream", "g", "0")
	for name, read := range map[string]func(n int) (want int, command string){
		"XREAD": func(n int) (int, string) { return n, fmt.Sprintf("XREAD COUNT %d STREAMS stream %d-1", batch, n-batch) },
		"XREVRANGE": func(n int) (int, string) {
			return jobs - n + 1, fmt.Sprintf("XREVRANGE stream %d - COUNT %d", jobs-n+batch, batch)
		},
		"XREADGROUP": func(n int) (int, string) {
			return n, fmt.Sprintf("XREADGROUP GROUP g c NOACK COUNT %d STREAMS stream >", batch)
		},
		"RPOP": func(n int) (int, string) { return jobs - n + 1, fmt.Sprint("RPOP list ", batch) },
	} {
		loads, ahead := b.stat("cache_loads"), b.stat("cache_background_loads")
		window := 0
		for n := batch; n <= jobs; n += batch {
			want, command := read(n)
			b.control.expect(job(want), strings.Fields(command)...)
			window = max(window, b.stat("cache_fetched_bytes"))
		}
		loads, ahead = b.stat("cache_loads")-loads, b.stat("cache_background_loads")-ahead
		if ahead < loads*9/10 || window < 512<<10 || window > 5<<20 {
			t.Errorf("%s: %d of %d loads were in the background, and at most %d bytes ahead", name, ahead, loads, window)
		}
	}
}

func TestAPipelineOverManyColdKeysWaitsSeldom(t *testing.T) {
	const keys = 300
	b := startSlow(t, 8<<20)
	b.control.expect("OK", "EVAL", `for n = 1, ARGV[1] do redis.call('RPUSH', n, n .. string.rep(' ', 1000 - #tostring(n))) end return 'OK'`, "0", strconv.Itoa(keys))
	b.store()
	b.control.expect("OK", "CONFIG", "SET", "cache-size", "0")
	b.evict()
	var pops [][]string
	for n := 1; n <= keys; n++ {
		pops = append(pops, []string{"RPOP", strconv.Itoa(n)})
	}
	must(t, b.control.SendRaw(brokertest.Encode(pops...)))
	for n := 1; n <= keys; n++ {
		b.control.receive(job(n))
	}
	if misses := b.stat("cache_misses"); misses > keys/10 {
		t.Errorf("%d pops waited %d times", keys, misses)
	}
}

func TestAScanLeavesOtherDataInMemory(t *testing.T) {
	b := startSlow(t, 0)
	b.fill("history", 10_000)
	b.evict()
	b.control.expect("OK", "CONFIG", "SET", "cache-size", "4mb")
	readTail := func() { b.control.expect(job(9101), "XREVRANGE", "history", "+", "-", "COUNT", "900") }
	readTail()
	for n := 100; n <= 8000; n += 100 {
		b.control.expect(job(n), "XREAD", "COUNT", "100", "STREAMS", "history", fmt.Sprint(n-100, "-1"))
	}
	before := b.stat("cache_loads")
	if readTail(); b.stat("cache_loads") != before {
		t.Error("the scan pushed the tail out of memory")
	}
}

func TestReadsAtRandomAreNotReadAhead(t *testing.T) {
	const jobs, tries = 10_000, 500
	b := startSlow(t, 1<<20)
	b.fill("history", jobs)
	random := rand.New(rand.NewPCG(1, 1))
	for range tries {
		n := random.IntN(jobs)
		b.control.expect(job(n+1), "LINDEX", "list", strconv.Itoa(n))
	}
	if reads := b.reads.Load(); reads > tries*5/4 {
		t.Errorf("%d commands took %d reads", tries, reads)
	}
}

// Each command meets damage at each of the chunks that it reads in turn. It either fails and has changed
// nothing, or gets by without that chunk.
func TestDamageFailsOnlyTheCommand(t *testing.T) {
	b, before := startSlow(t, 0), ""
	state := func() string {
		return fmt.Sprint(b.control.do("LRANGE", "list", "0", "-1"), b.control.do("XINFO", "STREAM", "stream", "FULL", "COUNT", "0"), b.control.do("DBSIZE"))
	}
	prepare := func() {
		b.control.expect("OK", "FLUSHALL")
		b.fill("stream", 100)
		b.control.expect("OK", "XGROUP", "CREATE", "stream", "g", "0")
		b.control.do("XREADGROUP", "GROUP", "g", "c", "COUNT", "40", "STREAMS", "stream", ">")
		b.store()
		before = state()
	}
	prepare()
	for _, command := range []string{
		"LPOP list", "RPOP list 70", "LPUSH list x", "LSET list 31 x", "LINSERT list BEFORE absent x", "LREM list 0 absent",
		"LTRIM list 40 60", "LMOVE list list LEFT RIGHT", "COPY list copy", "RENAME list copy", "SORT list ALPHA STORE copy",
		"QLEASE 0 60000 1 list COUNT 70", "XSETID stream 200-0",
		"XADD stream * job x", "XADD stream MAXLEN 50 * job x", "XDEL stream 1-1 32-1 70-1", "XTRIM stream MAXLEN 10", "XTRIM stream MINID 32",
		"XREADGROUP GROUP g new COUNT 70 STREAMS stream >", "XREADGROUP GROUP g c STREAMS stream 0", "XACK stream g 1-1 2-1",
		"XCLAIM stream g new 0 1-1 35-1", "XAUTOCLAIM stream g new 0 0", "XACKDEL stream g IDS 2 1-1 35-1", "COPY stream copy",
	} {
		for read := int64(1); ; read++ {
			b.store()
			b.evict()
			b.read.Clear()
			b.failFrom.Store(read)
			got := b.control.do(strings.Fields(command)...)
			met := b.failFrom.Swap(0) <= 0
			b.damaged.Clear()
			if got.Kind != brokertest.Error {
				prepare()
			} else if !says(got, "unreadable") || state() != before {
				t.Fatalf("%s, with read %d failing: %s, and the data changed", command, read, got)
			}
			if !met {
				break
			}
		}
	}
}

func TestDamagedDataCanBeRemoved(t *testing.T) {
	for command, want := range map[string]string{
		"DEL list": "1", "FLUSHALL": "OK", "LTRIM list 100 -1": "OK", "LTRIM list 1 0": "OK", "LPUSH list x": "201",
		"XTRIM stream MAXLEN 100": "100", "XTRIM stream MAXLEN 0": "200", "DEL stream": "1",
	} {
		b := coldBroker(t, 200)
		for _, read := range []string{"LINDEX list 0", "XRANGE stream - + COUNT 1"} {
			b.failFrom.Store(2) // the segment, after its branch
			b.control.expect("unreadable", strings.Fields(read)...)
		}
		b.control.expect(want, strings.Fields(command)...)
		b.store()
	}
}

func TestAParkedReadCountsItsMessagesOnce(t *testing.T) {
	b := startSlow(t, 0)
	b.fill("cold", 200)
	b.evict()
	b.control.expect("1-1", "XADD", "warm", "1-1", "job", "1")
	b.control.do("XREAD", "COUNT", "1", "STREAMS", "warm", "cold", "0", "0")
	if misses, out := b.stat("cache_misses"), b.stat("total_messages_out"); misses == 0 || out != 2 {
		t.Errorf("%d messages were counted for 2, after %d misses", out, misses)
	}
}
