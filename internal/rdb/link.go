package rdb

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"example.org/broker/internal/command"
)

// A few links stay open for a while, since keys tend to be migrated one after another.
const (
	maxIdleLinks = 64
	maxLinkIdle  = 10 * time.Second
)

const (
	errConnect command.Error = "IOERR error or timeout connecting to the client"
	errWrite   command.Error = "IOERR error or timeout writing to target instance"
	errRead    command.Error = "IOERR error or timeout reading to target instance"
)

// target is a server, and who we are to it. A link never serves a command with other credentials.
type target struct {
	address string
	credentials
}

type credentials struct {
	words          int // that AUTH is given: none, a password, or both
	user, password string
}

// link is a connection to a target, for commands that are answered with one line.
type link struct {
	target target
	conn   timedConn
	in     *bufio.Reader
	out    *bufio.Writer
	broken error
	closer *time.Timer // while it is idle
}

// timedConn allows the time-out for each step, as Redis does, rather than for a whole transfer.
type timedConn struct {
	net.Conn
	timeout  time.Duration
	timedOut bool
}

func (c *timedConn) Read(b []byte) (int, error) { return c.step(c.Conn.Read, b) }

func (c *timedConn) Write(b []byte) (written int, err error) {
	for n := 0; written < len(b) && err == nil; written += n {
		n, err = c.step(c.Conn.Write, b[written:min(len(b), written+flushSize)])
	}
	return written, err
}

func (c *timedConn) step(transfer func([]byte) (int, error), b []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	n, err := transfer(b)
	c.timedOut = os.IsTimeout(err)
	return n, err
}

// send queues a command. If it cannot be written, receive says so.
func (l *link) send(words ...[]byte) {
	fmt.Fprintf(l.out, "*%d\r\n", len(words))
	for _, word := range words {
		fmt.Fprintf(l.out, "$%d\r\n", len(word))
		_, _ = l.out.Write(word)
		_, _ = l.out.WriteString("\r\n")
	}
}

// receive returns nil if the next command succeeded, and else the error for our own client.
func (l *link) receive() error {
	if l.broken == nil && l.out.Flush() != nil {
		l.broken = errWrite
	}
	if l.broken != nil {
		return l.broken
	}
	switch line, err := l.in.ReadSlice('\n'); {
	case err == nil && line[0] == '-':
		return command.Errorf("ERR Target instance replied with error: %s", bytes.TrimRight(line[1:], "\r\n"))
	case err != nil || string(line) != "+OK\r\n": // nothing less is a reason to delete a key
		l.broken = errRead
	}
	return l.broken
}

// greet signs in and selects a database. It waits for the answers, lest keys land in the wrong place.
func (l *link) greet(db int64, timeout time.Duration) (err error) {
	l.conn.timeout = timeout
	if c := l.target.credentials; c.words == 2 {
		l.send([]byte("AUTH"), []byte(c.user), []byte(c.password))
	} else if c.words == 1 {
		l.send([]byte("AUTH"), []byte(c.password))
	}
	l.send([]byte("SELECT"), strconv.AppendInt(nil, db, 10))
	if l.target.words > 0 {
		err = l.receive()
	}
	if err == nil {
		err = l.receive()
	}
	if err != nil {
		_ = l.conn.Close()
	}
	return err
}

// linkPool holds the idle links.
type linkPool struct {
	mutex sync.Mutex // guards idle, from which timers take links
	idle  map[target]*link
}

var links = linkPool{idle: map[target]*link{}}

// IdleLinks is the number of connections that MIGRATE keeps open.
func IdleLinks() int {
	links.mutex.Lock()
	defer links.mutex.Unlock()
	return len(links.idle)
}

// open returns a link that is ready for commands in a database.
func (p *linkPool) open(to target, db int64, timeout time.Duration) (*link, error) {
	if l := p.take(to); l != nil {
		// If the target has closed it meanwhile, a new one may do better.
		if err := l.greet(db, timeout); l.broken == nil || l.conn.timedOut {
			return l, err
		}
	}
	conn, err := net.DialTimeout("tcp", to.address, timeout)
	if err != nil {
		return nil, errConnect
	}
	l := &link{target: to, conn: timedConn{Conn: conn}}
	l.in, l.out = bufio.NewReader(&l.conn), bufio.NewWriterSize(&l.conn, flushSize)
	return l, l.greet(db, timeout)
}

func (p *linkPool) take(to target) *link {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	l := p.idle[to]
	if l == nil || !l.closer.Stop() {
		return nil
	}
	delete(p.idle, to)
	return l
}

// release keeps a link for later, or closes it.
func (p *linkPool) release(l *link) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if l.broken != nil || len(p.idle) == maxIdleLinks || p.idle[l.target] != nil {
		_ = l.conn.Close()
		return
	}
	p.idle[l.target] = l
	l.closer = time.AfterFunc(maxLinkIdle, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.idle, l.target)
		_ = l.conn.Close()
	})
}
