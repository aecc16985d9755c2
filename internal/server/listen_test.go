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
	cfg.Dir = tb.TempDir()
	cfg.Port, cfg.UnixSocket = 0, filepath.Join(cfg.Dir, "s")
	s, err := Open(cfg, o)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// starved is a listener that finds no descriptor for its first few connections.
type starved struct {
	net.Listener
	failures int
}

func (l *starved) Accept() (net.Conn, error) {
	if l.failures > 0 {
		l.failures--
		return nil, os.NewSyscallError("accept4", syscall.EMFILE)
	}
	return l.Listener.Accept()
}

func TestAcceptingResumes(t *testing.T) {
	var log strings.Builder
	s := openOnSocket(t, config.Default(), Options{Log: zerolog.New(zerolog.SyncWriter(&log))})
	s.listeners[0].Listener = &starved{s.listeners[0].Listener, 3}
	stopped := make(chan error)
	go func() { stopped <- s.Run() }()

	conn, err := net.Dial("unix", s.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "PING\r\n")
	if reply, err := bufio.NewReader(conn).ReadString('\n'); reply != "+PONG\r\n" {
		t.Errorf("got %q: %v", reply, err)
	}
	s.Stop()
	if err := <-stopped; err != nil || strings.Count(log.String(), "cannot accept connections") != 1 {
		t.Errorf("%v, after this log:\n%s", err, log.String())
	}
}
