// Package transport lets one goroutine serve many connections without ever blocking on one.
//
// On Linux, sockets are polled with epoll, and read and written directly, through TLS if they have it
// (tls.go). That work can be shared among several I/O loops (relay.go). Any other connection, and every
// one on other systems, gets two goroutines that make it behave the same way (pump.go).
package transport

import (
	"crypto/tls"
	"net"
	"slices"
	"sync"
	"time"
)

// Conn is a connection whose methods never block. Only the polling goroutine may use it.
type Conn interface {
	// Read returns 0 and no error if no bytes are there yet, and io.EOF after the last.
	Read(p []byte) (int, error)
	// Write takes as many bytes as it can now, from the pieces in order. The next call must begin with
	// those that it left.
	Write(pieces [][]byte) (int, error)
	// Watch says which of Readable and Writable to report, for as long as they hold. A new
	// connection watches for Readable.
	Watch(Readiness)
	// Close ends the connection after the bytes that Write took. Its events stop with the next Wait.
	Close()
	// Descriptor is the number by which an operator finds the socket in the system's tools, or -1.
	Descriptor() int
}

// Readiness is a set of things that happened to a connection.
type Readiness uint8

const (
	// Readable means that Read has bytes or an error.
	Readable Readiness = 1 << iota
	// Writable means that Write takes bytes again.
	Writable
	// HungUp means that the peer sends no more, though some of its bytes may be unread. It is reported
	// whatever is watched, and may be repeated.
	HungUp
	// Broken means that the peer receives no more either. The connection must be closed.
	Broken
)

// Event tells a connection's owner what is ready.
type Event[T any] struct {
	Owner T
	Ready Readiness
}

// unpolled is a connection that can be ready without the kernel's knowing. It then has itself listed.
type unpolled interface {
	// unlistIfIdle reports whether the poller is to forget the connection until it is listed again.
	unlistIfIdle() bool
	report() Readiness
}

type listing[T any] struct {
	unpolled
	owner T
}

// Poller waits for connections, whose owners are of type T.
type Poller[T any] struct {
	native  nativePoller[T]
	events  []Event[T]
	listed  []listing[T]
	sealing sealing

	relays   []*relay
	adopted  int            // by the relays, which take turns
	carriers sync.WaitGroup // one for each queued connection

	mu     sync.Mutex
	posted []func()
	woken  bool
	closed bool
}

// NewPoller returns a Poller without connections. It leaves its sockets to so many I/O loops, if any.
func NewPoller[T any](loops int) (*Poller[T], error) {
	p := &Poller[T]{}
	if err := p.native.open(); err != nil {
		return nil, err
	}
	for range loops {
		r, err := startRelay()
		if err != nil {
			p.Close()
			return nil, err
		}
		p.relays = append(p.relays, r)
	}
	return p, nil
}

// Adopt takes a connection over. If it fails, the connection is closed.
func (p *Poller[T]) Adopt(conn net.Conn, owner T) (Conn, error) {
	raw := underlying(conn)
	if hasSocket(raw) && len(p.relays) == 0 {
		socket, err := p.native.adopt(raw, owner)
		if session, secure := conn.(*tls.Conn); secure && err == nil {
			c := newSecured(session, socket, &p.sealing)
			c.enlist = p.lister(c, owner)
			c.Watch(Readable)
			return c, nil
		}
		return socket, err
	}

	c := &queued{watched: Readable, readAhead: firstReadAhead, done: p.carriers.Done, descriptor: -1}
	enlist := p.lister(c, owner)
	c.enlist = func() { p.Post(enlist) }
	if p.carriers.Add(1); hasSocket(raw) {
		p.adopted++
		p.relays[p.adopted%len(p.relays)].take(c, conn)
	} else {
		startPump(c, conn)
	}
	return c, nil
}

func (p *Poller[T]) lister(c unpolled, owner T) func() {
	return func() { p.listed = append(p.listed, listing[T]{c, owner}) }
}

// Wait returns once there are events, Post or Wake was called, or the time is up, or less than a millisecond
// before. The events are valid until the next call. A connection may have two.
func (p *Poller[T]) Wait(timeout time.Duration) ([]Event[T], error) {
	clear(p.events)
	if p.listed = slices.DeleteFunc(p.listed, listing[T].unlistIfIdle); len(p.listed) > 0 {
		timeout = 0
	}
	events, woken, err := p.native.wait(timeout, p.events[:0])
	if woken {
		p.runPosted()
	}
	for _, c := range p.listed {
		if ready := c.report(); ready != 0 {
			events = append(events, Event[T]{c.owner, ready})
		}
	}
	p.events = events
	return events, err
}

// Peek is Wait without waiting, for use while the events of the last Wait are still being handled.
func (p *Poller[T]) Peek() ([]Event[T], error) {
	outer := p.events
	defer func() { p.events = outer }()
	p.events = nil
	return p.Wait(0)
}

func (p *Poller[T]) runPosted() {
	p.mu.Lock()
	posted := p.posted
	p.posted, p.woken = nil, false
	p.mu.Unlock()
	for _, f := range posted {
		f()
	}
}

// Post has f called by Wait. Any goroutine may call it.
func (p *Poller[T]) Post(f func()) {
	p.mu.Lock()
	p.posted = append(p.posted, f)
	p.mu.Unlock()
	p.Wake()
}

// Wake makes the present or next Wait return. Any goroutine may call it.
func (p *Poller[T]) Wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.woken && !p.closed {
		p.woken = true
		p.native.wake()
	}
}

// Close frees the Poller, whose connections must be closed already. Post and Wake then do nothing.
func (p *Poller[T]) Close() {
	// The kernel sends what a socket was given even after the process has ended. A queue needs a moment.
	sent := make(chan struct{})
	go func() {
		p.carriers.Wait()
		close(sent)
	}()
	select {
	case <-sent:
	case <-time.After(time.Second):
	}
	for _, r := range p.relays {
		r.stop()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.native.close()
}
