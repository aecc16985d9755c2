package endtoend

import (
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// sized returns the size for CI, or the full one if LOAD=full.
func sized(small, full int) int {
	if os.Getenv("LOAD") == "full" {
		return full
	}
	return small
}

// pipeline sends commands at once and returns their replies, of which none may be an error.
func pipeline(t *testing.T, c *brokertest.Conn, commands ...[]string) []brokertest.Reply {
	t.Helper()
	must(t, c.SendRaw(brokertest.Encode(commands...)))
	replies := make([]brokertest.Reply, len(commands))
	for i := range replies {
		var err error
		if replies[i], err = c.Receive(); err != nil || replies[i].Kind == brokertest.Error {
			t.Fatalf("%.40q: %s, %v", commands[i], replies[i], err)
		}
	}
	return replies
}

func repeated(n int, command func(i int) []string) [][]string {
	commands := make([][]string, n)
	for i := range commands {
		commands[i] = command(i)
	}
	return commands
}

func cpuTime(t *testing.T, c *brokertest.Conn) (sum time.Duration) {
	t.Helper()
	for _, field := range []string{"used_cpu_user", "used_cpu_sys"} {
		text, err := c.Info("cpu", field)
		must(t, err)
		d, err := time.ParseDuration(text + "s")
		must(t, err)
		sum += d
	}
	return sum
}

func awaitExactly(t *testing.T, c *brokertest.Conn, field string, want int) {
	t.Helper()
	eventually(t, c, field+" of "+strconv.Itoa(want), func() bool { return info(t, c.Client, field) == want })
}

// crowd is many connections that each begin with a command, and then only wait.
func crowd(t *testing.T, command func(i int) []string, counter string) (*brokertest.Conn, []*brokertest.Conn) {
	t.Helper()
	s := brokertest.Start(t, "--maxclients", "20000")
	c, clients := s.Dial(), make([]*brokertest.Conn, sized(300, 10_000))
	memory, goroutines := info(t, c.Client, "used_memory_rss_anon"), info(t, c.Client, "goroutines")
	for i := range clients {
		clients[i] = s.Dial()
		must(t, clients[i].Send(command(i)...))
	}
	awaitExactly(t, c, counter, len(clients))
	if more := info(t, c.Client, "goroutines") - goroutines; more > 20 && runtime.GOOS == "linux" {
		t.Errorf("%d clients take %d goroutines", len(clients), more)
	}
	rest := time.Duration(sized(0, 10)) * time.Second
	if time.Sleep(rest / 2); rest > 0 {
		before := cpuTime(t, c)
		time.Sleep(rest)
		t.Logf("%d waiting clients take %d bytes each, and the idle server %v of CPU a second",
			len(clients), (info(t, c.Client, "used_memory_rss_anon")-memory)/len(clients), (cpuTime(t, c)-before)/10)
	}
	return c, clients
}

func TestLoadOfBlockedClients(t *testing.T) {
	// Each waits for a queue that all share, and for one of its own.
	c, workers := crowd(t, func(i int) []string { return []string{"BLPOP", "shared", "own" + strconv.Itoa(i), "3600"} }, "blocked_clients")
	half, before := len(workers)/2, cpuTime(t, c)
	pipeline(t, c, repeated(half, func(i int) []string { return []string{"RPUSH", "own" + strconv.Itoa(i), "job"} })...)
	pipeline(t, c, repeated(half, func(i int) []string { return []string{"RPUSH", "shared", strconv.Itoa(i)} })...)
	seen := map[string]bool{}
	for i, worker := range workers {
		if i < half {
			receive(t, worker.Client, `["own`+strconv.Itoa(i)+`" "job"]`)
			continue
		}
		reply, err := worker.Receive()
		must(t, err)
		seen[reply.Strings()[1]] = true
	}
	if len(seen) != half {
		t.Errorf("%d of %d shared jobs arrived", len(seen), half)
	}
	t.Logf("waking took %v of CPU for each", (cpuTime(t, c)-before)/time.Duration(len(workers)))
	awaitExactly(t, c, "total_blocking_keys", 0)
}

func TestLoadOfSubscribers(t *testing.T) {
	c, subscribers := crowd(t, func(int) []string { return []string{"SUBSCRIBE", "news"} }, "pubsub_clients")
	const messages = 100
	before := cpuTime(t, c)
	pipeline(t, c, repeated(messages, func(i int) []string { return []string{"PUBLISH", "news", strconv.Itoa(i)} })...)
	for _, subscriber := range subscribers {
		receive(t, subscriber.Client, `["subscribe" "news" 1]`)
		for i := range messages {
			receive(t, subscriber.Client, `["message" "news" "`+strconv.Itoa(i)+`"]`)
		}
		subscriber.Close()
	}
	awaitExactly(t, c, "connected_clients", 1)
	t.Logf("%d messages to each, and their leaving, took %v of CPU", messages, cpuTime(t, c)-before)
	c.Expect("[]", "PUBSUB", "CHANNELS")
}

func TestLoadOfPendingEntries(t *testing.T) {
	const step = 1000
	s, total := brokertest.Start(t, "--slowlog-log-slower-than", "20000"), sized(20_000, 5_000_000)
	c := s.Dial()
	id := func(n int) string { return strconv.Itoa(n+1) + "-0" }
	c.Do("XGROUP", "CREATE", "s", "g", "0", "MKSTREAM")
	for at := 0; at < total; at += step {
		adds := repeated(step, func(i int) []string { return []string{"XADD", "s", id(at + i), "f", "v"} })
		pipeline(t, c, append(adds, []string{"XREADGROUP", "GROUP", "g", "c" + strconv.Itoa(at/step%10), "STREAMS", "s", ">"})...)
	}
	t.Logf("%d pending entries: %d MB of anonymous memory, after %v of CPU", total, info(t, c.Client, "used_memory_rss_anon")>>20, cpuTime(t, c))

	s.Kill()
	s.Restart()
	c = s.Dial()
	t.Logf("a restart took %v of CPU", cpuTime(t, c))
	pending := func() int { return int(c.Do("XPENDING", "s", "g").Elems[0].Int()) }
	if pending() != total {
		t.Fatalf("%d of %d entries are pending", pending(), total)
	}
	c.Expect(`[["`+id(total/2)+`" ...]]`, "XPENDING", "s", "g", id(total/2), "+", "1")
	c.Expect("[]", "XPENDING", "s", "g", "IDLE", "86400000", "-", "+", "1")

	claimed := 0
	for cursor := "0"; cursor != "0-0"; {
		reply := c.Do("XAUTOCLAIM", "s", "g", "heir", "0", cursor, "COUNT", strconv.Itoa(step), "JUSTID")
		cursor, claimed = reply.Elems[0].Text, claimed+len(reply.Elems[1].Elems)
	}
	if claimed != total {
		t.Errorf("%d entries were claimed", claimed)
	}
	for at := total - step; at >= 0; at -= step {
		ack := []string{"XACK", "s", "g"}
		for i := range step {
			ack = append(ack, id(at+i))
		}
		c.Expect(strconv.Itoa(step), ack...)
	}
	if pending() != 0 {
		t.Errorf("%d entries are still pending", pending())
	}
	t.Logf("claiming and acknowledging them: %d MB of anonymous memory, %v of CPU; commands over 20 ms: %.400s",
		info(t, c.Client, "used_memory_rss_anon")>>20, cpuTime(t, c), c.Do("SLOWLOG", "GET", "3"))
}

// lastWords are what a client may have sent when it vanishes. None of it may leave a trace.
var lastWords = []string{
	"",
	"*3\r\n$5\r\nRPUSH\r\n$5\r\ntrace\r\n$100000\r\n" + strings.Repeat("v", 50_000),
	"*3\r\n$5\r\nRPUSH\r\n$5\r\ntrace\r\n$1\r\nv\r",
	"RPUSH trace v",
	"WATCH trace\r\nMULTI\r\nRPUSH trace v\r\nEXE",
	"BLMOVE nothing trace LEFT LEFT 0\r\nRPUSH trace v\r\n",
	"XREAD BLOCK 0 STREAMS nothing $\r\n",
	"SUBSCRIBE news\r\nPSUBSCRIBE n*\r\n",
	"HELLO 3\r\nCLIENT TRACKING ON BCAST\r\n",
	strings.Repeat("GET large\r\n", 20),
}

// vanish connects, says something, and is gone, in turn with a reset and with an orderly close.
func vanish(t *testing.T, addr string, n int) {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	must(t, err)
	_, err = conn.Write([]byte(lastWords[n/2%len(lastWords)]))
	if must(t, err); n%2 == 0 {
		must(t, conn.(*net.TCPConn).SetLinger(0))
	}
	must(t, conn.Close())
}

func TestLoadOfClientsThatVanishInMidCommand(t *testing.T) {
	s, total := brokertest.Start(t), sized(400, 20_000)
	c := s.Dial()
	c.Do("SET", "large", strings.Repeat("v", 100_000))
	for n := range total {
		if vanish(t, s.Addr, n); n%100 == 0 {
			await(t, c.Client, "total_connections_received", n) // or the listener's backlog would overflow
		}
	}
	await(t, c.Client, "total_connections_received", total+2)
	awaitExactly(t, c, "connected_clients", 1)
	for _, field := range []string{"total_blocking_keys", "total_watched_keys", "tracking_total_prefixes", "pubsub_channels", "pubsub_patterns"} {
		awaitExactly(t, c, field, 0)
	}
	eventually(t, c, "the clients' memory", func() bool { return info(t, c.Client, "mem_clients_normal") < 4<<10 })
	c.Expect("1", "RPUSH", "nothing", "job")
	c.Expect("0", "EXISTS", "trace")
}
