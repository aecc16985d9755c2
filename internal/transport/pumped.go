package transport

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

const (
	// The reader's buffer doubles, between these sizes, whenever a read fills it. The larger is a TLS record.
	minPumpRead = 2 << 10
	maxPumpRead = 16 << 10

	// maxPumpQueue bounds the bytes that wait in each direction.
	maxPumpQueue = 256 << 10

	// lingerTime is how long the last bytes of a closed connection may take.
	lingerTime = 5 * time.Second
)

// queues holds the buffers that are empty, so that an idle connection has none.
var queues = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// queue is bytes on their way between two goroutines.
type queue struct{ buffer *bytes.Buffer }

func (q *queue) len() int {
	if q.buffer == nil {
		return 0
	}
	return q.buffer.Len()
}

func (q *queue) add(p []byte) {
	if q.buffer == nil {
		q.buffer = queues.Get().(*bytes.Buffer)
	}
	q.buffer.Write(p)
}

func (q *queue) free() {
	q.buffer.Reset()
	queues.Put(q.buffer)
	q.buffer = nil
}

// pumped makes a Conn of any net.Conn. A goroutine for each direction does the blocking calls, on a queue
// that stands in for the kernel's buffer.
type pumped[T any] struct {
	conn   net.Conn
	owner  T
	poller *Poller[T]
	enlist func() // posted to have the poller look at the connection

	mu              sync.Mutex
	hasRoom, hasOut sync.Cond // for the reader, and for the writer
	in, out         queue
	readAhead       int // no more than the owner last asked for
	readErr         error
	writeErr        error
	watched         Readiness
	listed          bool // in poller.pumps, or posted to be
	hungUp, closed  bool
}

func newPumped[T any](conn net.Conn, owner T, poller *Poller[T]) *pumped[T] {
	c := &pumped[T]{conn: conn, owner: owner, poller: poller, watched: Readable, readAhead: minPumpRead}
	c.hasRoom.L, c.hasOut.L = &c.mu, &c.mu
	c.enlist = func() { poller.pumps = append(poller.pumps, c) }
	go c.readAll()
	poller.writers.Go(c.writeAll)
	return c
}

func (c *pumped[T]) readAll() {
	for buffer, more := make([]byte, minPumpRead), true; more; {
		n, err := c.conn.Read(buffer)
		c.mu.Lock()
		if c.readErr = err; n > 0 {
			c.in.add(buffer[:n])
		}
		c.changed()
		for err == nil && !c.closed && c.in.len() >= c.readAhead {
			c.hasRoom.Wait()
		}
		if n == len(buffer) && 2*n <= min(maxPumpRead, c.readAhead) {
			buffer = make([]byte, 2*n)
		}
		more = err == nil && !c.closed
		c.mu.Unlock()
	}
}

// writeAll also closes the connection, after the last bytes. That may itself write, as TLS does.
func (c *pumped[T]) writeAll() {
	defer c.conn.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.writeErr == nil {
		for c.out.len() == 0 {
			if c.closed {
				return
			}
			c.hasOut.Wait()
		}
		taken := c.out
		c.out = queue{}
		c.changed()

		c.mu.Unlock()
		_, err := c.conn.Write(taken.buffer.Bytes())
		taken.free()
		c.mu.Lock()
		c.writeErr = err
	}
	c.changed()
}

// readiness says what there is to report. The lock must be held.
func (c *pumped[T]) readiness() (ready Readiness) {
	if c.closed {
		return 0
	}
	if c.in.len() > 0 || c.readErr != nil {
		ready |= Readable & c.watched
	}
	if c.out.len() < maxPumpQueue {
		ready |= Writable & c.watched
	}
	if c.readErr != nil && !c.hungUp {
		ready |= HungUp
	}
	if c.writeErr != nil || c.readErr != nil && !errors.Is(c.readErr, io.EOF) {
		ready |= HungUp | Broken
	}
	return ready
}

// changed must follow whatever may have made the connection ready. The lock must be held.
func (c *pumped[T]) changed() {
	if !c.listed && c.readiness() != 0 {
		c.listed = true
		c.poller.Post(c.enlist)
	}
}

// unlistIfIdle reports whether the poller is to forget the connection until it changes.
func (c *pumped[T]) unlistIfIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listed = c.readiness() != 0
	return !c.listed
}

func (c *pumped[T]) report(events []Event[T]) []Event[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ready := c.readiness(); ready != 0 {
		c.hungUp = c.hungUp || ready&HungUp != 0
		return append(events, Event[T]{c.owner, ready})
	}
	return events
}

func (c *pumped[T]) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.in.len() == 0 {
		return 0, c.readErr
	}
	n := copy(p, c.in.buffer.Next(len(p)))
	if c.in.len() == 0 {
		c.in.free()
	}
	c.readAhead = min(len(p), maxPumpQueue)
	c.hasRoom.Signal()
	return n, nil
}

func (c *pumped[T]) Write(pieces [][]byte) (n int, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writeErr != nil {
		return 0, c.writeErr
	}
	for _, p := range pieces {
		p = p[:min(len(p), maxPumpQueue-c.out.len())]
		c.out.add(p)
		n += len(p)
	}
	c.hasOut.Signal()
	return n, nil
}

func (c *pumped[T]) Watch(ready Readiness) {
	if ready != c.watched { // which only this goroutine changes
		c.mu.Lock()
		defer c.mu.Unlock()
		c.watched = ready
		c.changed()
	}
}

func (c *pumped[T]) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	_ = c.conn.SetWriteDeadline(time.Now().Add(lingerTime)) // fails only if the connection is closed already
	c.hasRoom.Signal()
	c.hasOut.Signal()
}
