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
	cfg := config.Default()
	cfg.Dir = t.TempDir()
	cfg.Port, cfg.UnixSocket = 0, filepath.Join(cfg.Dir, "s")
	var log strings.Builder
	s, err := Open(cfg, Options{Log: zerolog.New(zerolog.SyncWriter(&log))})
	if err != nil {
		t.Fatal(err)
	}
	s.listeners[0].Listener = &starved{s.listeners[0].Listener, 3}
	stopped := make(chan error)
	go func() { stopped <- s.Run() }()

	conn, err := net.Dial("unix", cfg.UnixSocket)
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
