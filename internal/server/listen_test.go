package server

import (
	"bufio"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rs/zerolog"

	"example.org/broker/internal/config"
)

// openOnSocket returns a server that does not run yet, on an empty directory and without a port.
func openOnSocket(tb testing.TB, cfg config.Config, o Options) *Server {
	tb.Helper()
	short, err := os.MkdirTemp("", "") // a socket's path has about 100 bytes, and TempDir's holds the test's name
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { os.RemoveAll(short) })
	cfg.Dir = tb.TempDir()
	cfg.Port, cfg.UnixSocket = 0, filepath.Join(short, "s")
	s, err := Open(cfg, o)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// starved is a listener that finds no descriptor after its first connection, until failures is closed.
type starved struct {
	net.Listener
	accepted bool
	failures chan struct{} // takes one value for each
}

func (l *starved) Accept() (net.Conn, error) {
	if l.accepted {
		if _, fails := <-l.failures; fails {
			return nil, os.NewSyscallError("accept4", syscall.EMFILE)
		}
	}
	l.accepted = true
	return l.Listener.Accept()
}

func TestAFailingAcceptSparesClientsAndResumes(t *testing.T) {
	var log strings.Builder
	s := openOnSocket(t, config.Default(), Options{Log: zerolog.New(zerolog.SyncWriter(&log))})
	failures := make(chan struct{})
	s.listeners[0].Listener = &starved{Listener: s.listeners[0].Listener, failures: failures}
	stopped := make(chan error)
	go func() { stopped <- s.Run() }()

	dial := func() net.Conn {
		conn, err := net.Dial("unix", s.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	ping := func(conn net.Conn) {
		_, _ = io.WriteString(conn, "PING\r\n")
		if reply, err := bufio.NewReader(conn).ReadString('\n'); reply != "+PONG\r\n" {
			t.Errorf("got %q: %v", reply, err)
		}
	}
	early, late := dial(), dial()
	for range 3 {
		failures <- struct{}{}
		ping(early)
	}
	close(failures)
	ping(late)
	s.Stop()
	if err := <-stopped; err != nil || strings.Count(log.String(), "cannot accept connections") != 1 {
		t.Errorf("%v, after this log:\n%s", err, log.String())
	}
}
