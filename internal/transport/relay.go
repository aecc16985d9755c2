package transport

import (
	"cmp"
	"net"
	"syscall"
	"time"
)

// relay is an I/O loop. It makes the system calls, and does the TLS, for a share of the connections.
type relay struct {
	sockets *Poller[*relayed]
	buffer  []byte
	pieces  [1][]byte
	stopped bool
}

// relayed is a connection as its relay sees it.
type relayed struct {
	*queued
	relay   *relay
	stirred bool // carry is posted; under the lock

	// Only the relay uses these.
	socket  Conn // nil once it is closed
	sending queue
	linger  *time.Timer
}

func startRelay() (*relay, error) {
	sockets, err := NewPoller[*relayed](0)
	if err != nil {
		return nil, err
	}
	r := &relay{sockets: sockets, buffer: make([]byte, maxQueue)}
	go r.run()
	return r, nil
}

func (r *relay) run() {
	defer r.sockets.Close()
	for !r.stopped {
		events, err := r.sockets.Wait(time.Hour)
		if err != nil {
			panic(err) // epoll fails only on a bad argument
		}
		for _, event := range events {
			event.Owner.carry(event.Ready)
		}
	}
}

func (r *relay) stop() { r.sockets.Post(func() { r.stopped = true }) }

// take has the relay carry the bytes of a connection that has a socket.
func (r *relay) take(q *queued, conn net.Conn) {
	c := &relayed{queued: q, relay: r}
	carry := func() {
		c.mu.Lock()
		c.stirred = false
		c.mu.Unlock()
		c.carry(0)
	}
	q.stir = func() {
		if !c.stirred {
			c.stirred = true
			r.sockets.Post(carry)
		}
	}
	r.sockets.Post(func() {
		var err error
		if c.socket, err = r.sockets.Adopt(conn, c); err != nil {
			c.end(err)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.descriptor = c.socket.Descriptor()
	})
}

// carry moves what it can in both directions, and decides what the socket is watched for next.
func (c *relayed) carry(ready Readiness) {
	if c.socket == nil {
		return
	}
	if ready&Broken != 0 {
		// It would be reported again and again while the owner catches up, so all that is left is read now.
		for c.receive(maxQueue) {
		}
		c.end(syscall.ECONNRESET)
		return
	}
	if ready&HungUp != 0 {
		c.mu.Lock()
		c.peerHungUp = true
		c.changed()
		c.mu.Unlock()
	}
	if ready&Readable != 0 {
		c.mu.Lock()
		limit := c.readAhead
		c.mu.Unlock()
		c.receive(limit)
	}
	if err := c.send(); err != nil {
		c.end(err) // without reading what is left, since the peer may still be sending
		return
	}

	var watch Readiness
	c.mu.Lock()
	closed := c.closed
	if c.hasRoom() && c.readErr == nil && !closed {
		watch |= Readable
	}
	if c.sending.len()+c.out.len() > 0 {
		watch |= Writable
	}
	c.mu.Unlock()
	switch c.socket.Watch(watch); {
	case closed && watch == 0:
		c.end(nil)
	case closed && c.linger == nil:
		c.linger = time.AfterFunc(lingerTime, func() { c.relay.sockets.Post(func() { c.carry(Broken) }) })
	}
}

// receive reads once, and reports whether that brought anything.
func (c *relayed) receive(limit int) bool {
	n, err := c.socket.Read(c.relay.buffer[:limit])
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received(c.relay.buffer[:n], cmp.Or(c.readErr, err))
	return n > 0 && !c.closed
}

func (c *relayed) send() error {
	if c.sending.len() == 0 {
		c.mu.Lock()
		c.sending = c.takeOutput()
		c.mu.Unlock()
	}
	if c.sending.len() == 0 {
		return nil
	}
	c.relay.pieces[0] = c.sending.buffer.Bytes()
	n, err := c.socket.Write(c.relay.pieces[:])
	c.sending.discard(n)
	return err
}

// end closes the socket, and tells the owner why unless it has asked for that.
func (c *relayed) end(cause error) {
	if c.socket != nil {
		c.socket.Close()
		c.socket = nil
	}
	if c.linger != nil {
		c.linger.Stop()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readErr, c.writeErr = cmp.Or(c.readErr, cause), cause
	c.changed()
	c.done()
}
