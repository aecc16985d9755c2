// Package transport lets one goroutine serve many connections without ever blocking on one.
//
// On Linux, plain sockets are read and written directly, and polled with epoll. Any other connection,
// and every one on other systems, gets two goroutines that make it behave the same way.
package transport

import (
	"net"
	"slices"
	"sync"
	"time"
)

// Conn is a connection whose methods never block. Only the polling goroutine may use it.
type Conn interface {
	// Read returns 0 and no error if no bytes are there yet, and io.EOF after the last.
	Read(p []byte) (int, error)
	// Write takes as many bytes as it can now, from the pieces in order.
	Write(pieces [][]byte) (int, error)
	// Watch says which of Readable and Writable to report, for as long as they hold. A new
	// connection watches for Readable.
	Watch(Readiness)
	// Close ends the connection after the bytes that Write took. Its events stop with the next Wait.
	Close()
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

// Poller waits for connections, whose owners are of type T.
type Poller[T any] struct {
	native  nativePoller[T]
	events  []Event[T]
	pumps   []*pumped[T]   // those that may be ready
	writers sync.WaitGroup // of the pumped connections

	mu     sync.Mutex
	posted []func()
	woken  bool
	closed bool
}

// NewPoller returns a Poller without connections.
func NewPoller[T any]() (*Poller[T], error) {
	p := &Poller[T]{}
	return p, p.native.open()
}

// Adopt takes a connection over. If it fails, the connection is closed.
func (p *Poller[T]) Adopt(conn net.Conn, owner T) (Conn, error) {
	if adopted, err := p.native.adopt(conn, owner); adopted != nil || err != nil {
		return adopted, err
	}
	return newPumped(conn, owner, p), nil
}

// Wait returns once there are events, Post or Wake was called, or the time is up. The events are valid
// until the next call.
func (p *Poller[T]) Wait(timeout time.Duration) ([]Event[T], error) {
	clear(p.events)
	if p.pumps = slices.DeleteFunc(p.pumps, (*pumped[T]).unlistIfIdle); len(p.pumps) > 0 {
		timeout = 0
	}
	events, woken, err := p.native.wait(timeout, p.events[:0])
	if woken {
		p.runPosted()
	}
	for _, c := range p.pumps {
		events = c.report(events)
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
	// The kernel sends what a socket was given even after the process has ended. A pump needs a moment.
	sent := make(chan struct{})
	go func() {
		p.writers.Wait()
		close(sent)
	}()
	select {
	case <-sent:
	case <-time.After(time.Second):
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.native.close()
}
