package bench

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A target is a server to measure.
type target struct {
	addr    string        // host:port, or the path of a Unix socket
	timeout time.Duration // the longest silence that is not a failure
	tls     *tls.Config   // nil for plain text
	process *server       // if we started it; its data is about to be deleted, so keys can stay
}

// A control is a plain blocking connection, for all that is not the load itself.
type control struct {
	net.Conn
	socket  net.Conn // the same, unless that speaks TLS
	timeout time.Duration
}

func (t target) dial() (*control, error) {
	network := "tcp"
	if strings.Contains(t.addr, "/") {
		network = "unix"
	}
	conn, err := net.DialTimeout(network, t.addr, t.timeout)
	if err != nil {
		return nil, err
	}
	c := &control{Conn: conn, socket: conn, timeout: t.timeout}
	if t.tls != nil {
		c.Conn = tls.Client(&tunnel{Conn: conn}, t.tls)
	}
	return c, nil
}

// ask runs one command on a connection of its own.
func (t target) ask(args ...string) ([]byte, error) {
	c, err := t.dial()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.ask(args...)
}

func (t target) do(args ...string) error {
	_, err := t.ask(args...)
	return err
}

// knows runs a command, and reports false if the server has no such command.
func (t target) knows(args ...string) (bool, error) {
	err := t.do(args...)
	if err != nil && strings.Contains(err.Error(), "unknown command") {
		return false, nil
	}
	return err == nil, err
}

// open runs the setup commands on a new connection, and hands it to the loop with its client.
func (t target) open(l *loop, user client, setup [][]string) error {
	c, err := t.dial()
	if err != nil {
		return err
	}
	defer c.socket.Close()
	for _, args := range setup {
		if err := c.do(args...); err != nil {
			return err
		}
	}
	fd, err := c.detach()
	if err != nil {
		return err
	}
	if session, ok := c.Conn.(*tls.Conn); ok {
		user = secure(user, session)
	}
	l.add(fd, user)
	return nil
}

// ask sends a command, and returns its reply, still encoded, unless that is an error.
func (c *control) ask(args ...string) ([]byte, error) {
	reply, err := c.exchange(command(args...))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args[0], err)
	}
	return reply, nil
}

func (c *control) do(args ...string) error {
	_, err := c.ask(args...)
	return err
}

func (c *control) exchange(request string) (reply []byte, err error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return nil, err
	}
	if _, err := io.WriteString(c, request); err != nil {
		return nil, err
	}
	s := skimmer{tolerance: nulls}
	for skimmed := 0; ; {
		reply = slices.Grow(reply, 256)
		n, err := c.Read(reply[len(reply):cap(reply)])
		if err != nil {
			return nil, err
		}
		reply = reply[:len(reply)+n]
		in := scanner{input: reply[skimmed:]}
		if ended, err := s.skim(&in); ended > 0 || err != nil {
			return reply, err
		}
		skimmed = len(reply) - len(in.unread())
	}
}

// detach returns a non-blocking descriptor for the socket, which outlives Close
// and which Go's own poller does not watch.
func (c *control) detach() (fd int, err error) {
	raw, err := c.socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	duplicate := func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) }
	if err := raw.Control(duplicate); err != nil {
		return 0, err
	}
	return fd, err
}
