package server_test

import (
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/config"
	"example.org/broker/internal/server"
	"example.org/broker/storage/disk"
	"example.org/broker/storage/disk/disktest"
)

func TestAnIdleClientIsDisconnectedUnlessItWaits(t *testing.T) {
	t.Parallel()
	s := brokertest.Start(t)
	worker, subscriber, idle := s.Dial(), s.Dial(), s.Dial()
	must(t, worker.Send("BLPOP", "q", "0"))
	subscriber.Do("HELLO", "3") // so that it can push: a new client would have only a second to do so
	subscriber.Do("SUBSCRIBE", "a")
	idle.Expect("+OK", "CONFIG", "SET", "timeout", "1")
	if _, err := idle.Receive(); !brokertest.IsClosed(err) {
		t.Fatalf("the idle client got %v", err)
	}
	subscriber.Expect("1", "RPUSH", "q", "job")
	expectNext(t, worker.Client, "job")
}

func TestInvalidationsAndMonitorsWaitForTheCommit(t *testing.T) {
	t.Parallel()
	var gate sync.RWMutex
	fs := disktest.New(t, t.TempDir())
	fs.Intercept(func(call disktest.Call) error {
		if call.Durable {
			gate.RLock()
			defer gate.RUnlock()
		}
		return nil
	})
	dial := serveOn(t, fs)
	writer, operator := dial(), dial()
	listeners := map[string]*brokertest.Client{"reader": dial(), "broadcast": dial(), "monitor": dial()}
	for name, c := range listeners {
		do(t, c, "HELLO", "3", "SETNAME", name)
	}
	do(t, listeners["reader"], "CLIENT", "TRACKING", "ON")
	do(t, listeners["reader"], "GET", "cached")
	do(t, listeners["broadcast"], "CLIENT", "TRACKING", "ON", "BCAST")
	do(t, listeners["monitor"], "MONITOR")
	sent := regexp.MustCompile(`name=(reader|broadcast|monitor) .* tot-net-out=(\d+)`)
	bytesSent := func() (all string) {
		for _, match := range sent.FindAllStringSubmatch(do(t, operator, "CLIENT", "LIST").Text, -1) {
			all += match[1] + "=" + match[2] + " "
		}
		return all
	}
	before := bytesSent()

	// So large a batch is written in the background, while the loop goes on.
	gate.Lock()
	open := sync.OnceFunc(gate.Unlock)
	defer open()
	must(t, writer.Send("SET", "cached", strings.Repeat("x", 5<<20)))
	must(t, brokertest.Poll(func() (bool, error) {
		return strings.Contains(do(t, operator, "CLIENT", "LIST").Text, "cmd=set"), nil
	}))
	if after := bytesSent(); after != before || before == "" {
		t.Errorf("bytes sent before the write: %q, and before its commit: %q", before, after)
	}
	open()
	for _, c := range listeners {
		expectNext(t, c, "cached")
	}
}

// serveOn runs a server inside the test's process, and returns a way to connect to it.
func serveOn(t *testing.T, fs disk.FS) func() *brokertest.Client {
	cfg := config.Default()
	cfg.Dir, cfg.Port = t.TempDir(), int64(netip.MustParseAddrPort(brokertest.ReservedAddr(t)).Port())
	s, err := server.Open(cfg, server.Options{Log: zerolog.Nop(), FS: fs})
	must(t, err)
	stopped := make(chan error)
	go func() { stopped <- s.Run() }()
	t.Cleanup(func() {
		s.Stop()
		must(t, <-stopped)
	})
	return func() *brokertest.Client {
		c, err := brokertest.Dial(s.Addr().String())
		must(t, err)
		t.Cleanup(func() { c.Close() })
		return c
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func do(t *testing.T, c *brokertest.Client, args ...string) brokertest.Reply {
	t.Helper()
	reply, err := c.Do(args...)
	if err != nil || reply.Kind == brokertest.Error {
		t.Fatalf("%s: %v %v", args[0], reply, err)
	}
	return reply
}

func expectNext(t *testing.T, c *brokertest.Client, part string) {
	t.Helper()
	reply, err := c.Receive()
	if must(t, err); !strings.Contains(reply.String(), part) {
		t.Errorf("got %.100s, want something about %q", reply, part)
	}
}
