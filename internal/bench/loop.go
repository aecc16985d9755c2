package bench

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// readSize is the most that one read takes beyond a whole message.
const readSize = 256 << 10

// A client is one connection's side of the conversation. It touches no socket
// and no clock.
type client interface {
	// request appends the commands to send now, if any.
	request(out []byte, now time.Duration) []byte
	// receive consumes the complete replies at the start of in.
	receive(in *scanner, now time.Duration) error
}

// A loop serves every client from one thread. The load therefore keeps to one
// core, needs no locks, and is spared the read that finds nothing, which
// package net makes before each wait.
type loop struct {
	epoch      time.Time
	lastActive time.Duration // when bytes last moved, in either direction
	conns      []*conn
	polled     []unix.PollFd // parallel to conns
	buffer     []byte        // shared by all reads, to stay in the CPU's cache
	scanner    scanner
}

type conn struct {
	client
	fd      int
	out     []byte
	written int    // how much of out has left
	partial []byte // the start of a reply whose end has yet to come
}

func (l *loop) now() time.Duration { return time.Since(l.epoch) }

func (l *loop) add(fd int, c client) {
	l.conns = append(l.conns, &conn{client: c, fd: fd})
	l.polled = append(l.polled, unix.PollFd{Fd: int32(fd)})
}

// hangUp closes every connection.
func (l *loop) hangUp() {
	for _, c := range l.conns {
		unix.Close(c.fd)
	}
	l.conns, l.polled = nil, nil
}

// offer lets every client send what has become due.
func (l *loop) offer(now time.Duration) error {
	for _, c := range l.conns {
		if err := l.write(c, now); err != nil {
			return err
		}
	}
	return nil
}

// serve waits for replies, no longer than limit, and serves those that came.
func (l *loop) serve(limit time.Duration) error {
	for i, c := range l.conns {
		l.polled[i].Events = unix.POLLIN
		if len(c.out) > 0 {
			l.polled[i].Events |= unix.POLLOUT
		}
	}
	if err := poll(l.polled, limit); err != nil {
		return unlessTransient("poll", err)
	}
	for i, c := range l.conns {
		if l.polled[i].Revents&^unix.POLLOUT == 0 {
			continue
		}
		if err := l.read(c); err != nil {
			return err
		}
	}
	return nil
}

// read hands a client its replies, and sends its next commands at once so that
// the server has work while the other connections are read.
func (l *loop) read(c *conn) error {
	kept := copy(l.buffer, c.partial)
	n, err := unix.Read(c.fd, l.buffer[kept:])
	if err != nil {
		return unlessTransient("read", err)
	}
	if n == 0 {
		return errors.New("the server closed a connection")
	}
	now := l.now()
	l.lastActive = now
	l.scanner = scanner{input: l.buffer[:kept+n]}
	if err := errors.Join(c.receive(&l.scanner, now), l.scanner.err); err != nil {
		return err
	}
	c.partial = append(c.partial[:0], l.scanner.unread()...)
	if len(c.partial) == len(l.buffer) {
		return unexpected(c.partial)
	}
	return l.write(c, now)
}

func (l *loop) write(c *conn, now time.Duration) error {
	if c.out = c.request(c.out, now); len(c.out) == 0 {
		return nil
	}
	n, err := unix.Write(c.fd, c.out[c.written:])
	if err != nil {
		return unlessTransient("write", err)
	}
	l.lastActive = now
	if c.written += n; c.written == len(c.out) {
		c.out, c.written = c.out[:0], 0
	}
	return nil
}

func unlessTransient(call string, err error) error {
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return nil
	}
	return fmt.Errorf("%s: %w", call, err)
}
