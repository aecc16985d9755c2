package transport

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// A new connection is read firstReadAhead bytes ahead of its owner, and later as far as that last asked for.
	firstReadAhead = 2 << 10

	// maxQueue bounds the bytes that wait in each direction.
	maxQueue = 256 << 10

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
	if len(p) == 0 {
		return
	}
	if q.buffer == nil {
		q.buffer = queues.Get().(*bytes.Buffer)
	}
	q.buffer.Write(p)
}

// discard removes the first n bytes.
func (q *queue) discard(n int) {
	if q.buffer.Next(n); q.buffer.Len() == 0 {
		q.buffer.Reset()
		queues.Put(q.buffer)
		q.buffer = nil
	}
}

// queued is a Conn whose bytes are carried by another goroutine, a pump or a relay. Its queues stand in for
// the kernel's buffers.
type queued struct {
	enlist func() // has the poller look at the connection
	done   func() // tells it that the carrier has closed the connection
	// stir tells the carrier, under the lock, that there is room again, output, or the end.
	stir func()

	mu                sync.Mutex
	in, out           queue
	descriptor        int
	readAhead         int
	readErr, writeErr error
	peerHungUp        bool // though there may be more to read
	watched           Readiness
	listed            bool // with the poller, or posted to be
	hungUp, closed    bool
}

// The methods up to changed are for the carrier, which must hold the lock.

func (c *queued) hasRoom() bool { return c.in.len() < c.readAhead }

func (c *queued) received(p []byte, err error) {
	c.in.add(p)
	c.readErr, c.peerHungUp = err, c.peerHungUp || err != nil
	c.changed()
}

func (c *queued) takeOutput() (taken queue) {
	taken, c.out = c.out, queue{}
	c.changed()
	return taken
}

// changed must follow whatever may have made the connection ready.
func (c *queued) changed() {
	if !c.listed && c.readiness() != 0 {
		c.listed = true
		c.enlist()
	}
}

func (c *queued) readiness() (ready Readiness) {
	if c.closed {
		return 0
	}
	if c.in.len() > 0 || c.readErr != nil {
		ready |= Readable & c.watched
	}
	if c.out.len() < maxQueue {
		ready |= Writable & c.watched
	}
	if c.peerHungUp && !c.hungUp {
		ready |= HungUp
	}
	if c.writeErr != nil || c.readErr != nil && !errors.Is(c.readErr, io.EOF) {
		ready |= HungUp | Broken
	}
	return ready
}

func (c *queued) unlistIfIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listed = c.readiness() != 0
	return !c.listed
}

func (c *queued) report() Readiness {
	c.mu.Lock()
	defer c.mu.Unlock()
	ready := c.readiness()
	c.hungUp = c.hungUp || ready&HungUp != 0
	return ready
}

func (c *queued) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.in.len() == 0 {
		return 0, c.readErr
	}
	hadRoom, n := c.hasRoom(), copy(p, c.in.buffer.Bytes())
	c.in.discard(n)
	if c.readAhead = min(len(p), maxQueue); !hadRoom {
		c.stir()
	}
	return n, nil
}

func (c *queued) Write(pieces [][]byte) (n int, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writeErr != nil {
		return 0, c.writeErr
	}
	for _, p := range pieces {
		p = p[:min(len(p), maxQueue-c.out.len())]
		c.out.add(p)
		n += len(p)
	}
	c.stir()
	return n, nil
}

func (c *queued) Watch(ready Readiness) {
	if ready != c.watched { // which only this goroutine changes
		c.mu.Lock()
		defer c.mu.Unlock()
		c.watched = ready
		c.changed()
	}
}

func (c *queued) Descriptor() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.descriptor
}

func (c *queued) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.stir()
}
