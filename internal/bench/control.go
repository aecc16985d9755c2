package bench

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/redcon"
	"golang.org/x/sys/unix"
)

// A target is a server to measure.
type target struct {
	addr       string        // host:port, or the path of a Unix socket
	timeout    time.Duration // the longest silence that is not a failure
	disposable bool          // its data is about to be deleted, so keys can stay
}

// A control is a plain blocking connection, for all that is not the load itself.
type control struct {
	net.Conn
	timeout time.Duration
	unread  []byte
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
	return &control{Conn: conn, timeout: t.timeout}, nil
}

// do runs one command on a connection of its own.
func (t target) do(args ...string) error {
	c, err := t.dial()
	if err != nil {
		return err
	}
	defer c.Close()
	return c.do(args...)
}

// knows runs a command, and reports false if the server has no such command.
func (t target) knows(args ...string) (bool, error) {
	err := t.do(args...)
	if err != nil && strings.Contains(err.Error(), "unknown command") {
		return false, nil
	}
	return err == nil, err
}

// open runs the setup commands on a new connection and returns it detached.
func (t target) open(setup [][]string) (fd int, err error) {
	c, err := t.dial()
	if err != nil {
		return 0, err
	}
	defer c.Close()
	for _, args := range setup {
		if err := c.do(args...); err != nil {
			return 0, err
		}
	}
	return c.detach()
}

// do sends a command and waits for a reply that is not an error.
func (c *control) do(args ...string) error {
	if err := c.exchange(command(args...)); err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	return nil
}

func (c *control) exchange(request string) error {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return err
	}
	if _, err := io.WriteString(c, request); err != nil {
		return err
	}
	for {
		if n, reply := redcon.ReadNextRESP(c.unread); n > 0 {
			c.unread = c.unread[n:]
			if reply.Type == redcon.Error {
				return unexpected(reply.Raw)
			}
			return nil
		}
		buf := slices.Grow(c.unread, 256)
		n, err := c.Read(buf[len(buf):cap(buf)])
		if err != nil {
			return err
		}
		c.unread = buf[:len(buf)+n]
	}
}

// detach returns a non-blocking descriptor for the socket, which outlives Close
// and which Go's own poller does not watch.
func (c *control) detach() (fd int, err error) {
	raw, err := c.Conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	duplicate := func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) }
	if err := raw.Control(duplicate); err != nil {
		return 0, err
	}
	return fd, err
}
