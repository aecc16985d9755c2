package transport

import (
	"errors"
	"io"
	"net"
	"time"
)

const (
	// A connection's read buffer doubles, between these sizes, whenever a read fills it.
	minPumpRead = 2 << 10
	maxPumpRead = 64 << 10

	maxPumpWrite = 256 << 10

	// lingerTime is how long the last bytes of a closed connection may take.
	lingerTime = 5 * time.Second
)

// pumped makes a Conn of any net.Conn. A goroutine for each direction does the blocking calls, and
// posts their outcome to the polling goroutine, which owns all the fields.
type pumped struct {
	conn    net.Conn
	post    func(func())
	report  func(Readiness)
	watched Readiness
	closed  bool

	unread   []byte
	readErr  error
	consumed chan struct{} // lets the reader use its buffer again

	writing  bool
	writeErr error
}

func newPumped(conn net.Conn, post func(func()), report func(Readiness)) *pumped {
	c := &pumped{conn: conn, post: post, report: report, watched: Readable, consumed: make(chan struct{}, 1)}
	go c.readAll()
	return c
}

func (c *pumped) readAll() {
	for buffer := make([]byte, minPumpRead); ; {
		n, err := c.conn.Read(buffer)
		if n == 0 && err == nil {
			continue
		}
		read := buffer[:n]
		c.post(func() {
			c.unread, c.readErr = read, err
			c.announce()
		})
		if _, open := <-c.consumed; !open || err != nil {
			return
		}
		if n == len(buffer) && n < maxPumpRead {
			buffer = make([]byte, 2*n)
		}
	}
}

// announce reports what holds now.
func (c *pumped) announce() {
	var ready Readiness
	if len(c.unread) > 0 || c.readErr != nil {
		ready |= Readable & c.watched
	}
	if !c.writing {
		ready |= Writable & c.watched
	}
	if c.readErr != nil {
		ready |= HungUp
	}
	if c.writeErr != nil || c.readErr != nil && !errors.Is(c.readErr, io.EOF) {
		ready |= HungUp | Broken
	}
	if ready != 0 && !c.closed {
		c.report(ready)
	}
}

func (c *pumped) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return 0, c.readErr
	}
	n := copy(p, c.unread)
	if c.unread = c.unread[n:]; len(c.unread) == 0 {
		c.consumed <- struct{}{}
	}
	if len(c.unread) > 0 || c.readErr != nil {
		c.post(c.announce)
	}
	return n, nil
}

func (c *pumped) Write(pieces [][]byte) (int, error) {
	if c.writing || c.writeErr != nil {
		return 0, c.writeErr
	}
	var bytes []byte
	for _, p := range pieces {
		bytes = append(bytes, p[:min(len(p), maxPumpWrite-len(bytes))]...)
	}
	c.writing = true
	go func() {
		_, err := c.conn.Write(bytes)
		c.post(func() {
			c.writing, c.writeErr = false, err
			if c.announce(); c.closed {
				go c.conn.Close()
			}
		})
	}()
	return len(bytes), nil
}

func (c *pumped) Watch(ready Readiness) {
	if ready&^c.watched != 0 {
		c.post(c.announce)
	}
	c.watched = ready
}

func (c *pumped) Close() {
	c.closed = true
	close(c.consumed)
	if !c.writing || c.conn.SetWriteDeadline(time.Now().Add(lingerTime)) != nil {
		go c.conn.Close() // which may itself write, as TLS does
	}
}
