package server

import (
	"net"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/transport"
	"example.org/broker/keyspace"
	"example.org/broker/pubsub"
)

// client is one connection's state.
type client struct {
	server *Server
	lists  uint8 // the bits of the clientLists that it is in
	output
	input
	access
	conn transport.Conn

	closing bool // executes nothing more, and is closed once its output is sent
	closed  bool

	// call has the selected database, and the arguments while a command runs.
	call        keyspace.Call
	wait        wait
	transaction transaction
	subscriber  pubsub.Subscriber
	replies     replyMode
	tracker     *tracker  // nil unless tracking is on
	outbound    *outbound // nil unless it is, or asks to be, sent all data
	monitoring  bool
	noEvict     bool
	swept       swept
	readsStale  bool // it may read from a follower
	anyRole     bool // it does not take this node for the leader

	id                    int64
	addr, localAddr       string
	name                  string
	libName, libVersion   string
	connectedAt, activeAt time.Duration
	lastCommand           *command.Entry[*client]
	commandCount          int64
	bytesIn, bytesOut     int64
	overUnixSocket        bool
}

func newClient(s *Server, id int64, conn net.Conn) *client {
	c := &client{
		server: s, id: id, addr: conn.RemoteAddr().String(), localAddr: conn.LocalAddr().String(),
		connectedAt: s.now, activeAt: s.now, overUnixSocket: conn.LocalAddr().Network() == "unix",
	}
	c.call = keyspace.Call{Reply: &c.out, DB: s.Keyspace.DB(0), Authorize: c.authorize}
	c.subscriber.Inbox = c
	c.wait.waiter.Retry = c.retry
	return c
}

// handle acts on what the poller reported.
func (c *client) handle(ready transport.Readiness) {
	if ready&transport.Writable != 0 && !c.closed {
		c.socketFull = false
		c.send()
	}
	if ready&transport.Readable != 0 && !c.closed {
		c.read()
	}
	// A Unix socket breaks as soon as its peer closes. A client that wants no replies may do that at once.
	if ready&transport.Broken != 0 && (c.replies != replyOff || !c.canExecute()) {
		c.close()
	}
}

// reconsider follows any change to a client: it decides what the client waits for next.
func (c *client) reconsider() {
	if c.closed {
		return
	}
	c.stir()
	if c.eof && !c.hasRequests() && !c.wait.active() {
		c.closing = true
	}
	if c.closing && c.out.Len() == 0 {
		c.close()
		return
	}
	if c.hasRequests() && c.canExecute() {
		c.server.runnable.add(c)
	}
	var watch transport.Readiness
	if c.wantsInput() {
		watch |= transport.Readable
	}
	if c.socketFull {
		watch |= transport.Writable
	}
	c.conn.Watch(watch)
}

// resetModes turns off what CLIENT and MONITOR turned on.
func (c *client) resetModes() {
	c.replies, c.noEvict, c.call.NoTouch, c.readsStale = replyOn, false, false, false
	c.stopTracking()
	c.stopMonitoring()
}

// finish has the connection closed after the output that it has been given so far. Like close, it must
// not be called while a message is published.
func (c *client) finish() {
	c.closing = true
	c.server.hub.Leave(&c.subscriber)
	c.stopTracking()
	c.stopMonitoring()
	c.server.answered.add(c)
}

// drop closes the connection of a client that broke a limit.
func (c *client) drop(reason string) {
	c.server.log.Warn().Int64("client", c.id).Str("addr", c.addr).Str("name", c.name).Msg("disconnected: " + reason)
	c.close()
}

// close ends the connection now. It must not be called while waiters are served or a message is published.
func (c *client) close() {
	if c.closed {
		return
	}
	c.closed, c.closing = true, true
	c.stir()
	c.stopWaiting()
	c.resetModes()
	c.transaction.reset()
	c.server.hub.Leave(&c.subscriber)
	c.conn.Close()
	delete(c.server.clients, c.id)
	c.out.Discard(c.out.Len())
	c.output, c.input = output{}, input{}
}
