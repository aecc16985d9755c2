package server

import (
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
)

const (
	// sendSize is the most that one client is sent in one go.
	sendSize  = 1 << 20
	maxPieces = 1024 // the most that writev takes

	// Sending is what bounds fan-out. A round writes to at least fanoutPerRound subscribers and then
	// looks for input again, so that under load each write carries many messages, while a lone message
	// waits for no timer. A subscriber with urgentMessages bytes queued does not wait for its turn.
	fanoutPerRound = 4
	urgentMessages = 256 << 10
)

// output is what a client has yet to be sent. No byte leaves before every write that it could reflect
// is committed:
//
//	out: [ sendable | held, by batch | not settled yet ]
type output struct {
	out      resp.Writer
	needs    uint64 // the batch on which the newest output depends
	settled  int    // sendable and held
	sendable int
	held     []hold

	hasReply   bool // and not just messages
	socketFull bool

	sentAt    time.Duration // of the last progress
	overSince time.Duration // the soft limit, or 0
}

type hold struct {
	size  int
	batch uint64
}

// beginReply must precede a reply.
func (c *client) beginReply() {
	c.hasReply = true
	c.willWrite()
}

func (c *client) willWrite() {
	if s := c.server; !s.answered.has(c) {
		s.answered.add(c)
		c.limitOutput()
	}
}

func (c *client) limitOutput() {
	s := c.server
	c.out.Max = int(c.outputLimit().Hard)
	if total := int(s.config.ClientMemory.Of(s.memory)); !c.noEvict && (c.out.Max == 0 || total != 0 && total < c.out.Max) {
		c.out.Max = total
	}
}

func (c *client) outputLimit() *config.OutputLimit {
	if c.subscriber.Subscribed() {
		return &c.server.config.OutputLimits.PubSub
	}
	return &c.server.config.OutputLimits.Normal
}

// seesData says that what the client does from now on may depend on any write so far.
func (c *client) seesData() {
	if g := c.server.group; g != nil && g.term == 0 {
		return // all of a follower's data is committed, and its batches only hold other clients' messages
	}
	c.needs, _ = c.server.Store.OpenBatch()
	c.server.cause = c.needs
	if g := c.server.group; g != nil {
		g.store.Await() // only a majority can tell that no other node leads by now
	}
}

// NextMessage implements pubsub.Inbox.
func (c *client) NextMessage() *resp.Writer {
	s := c.server
	if c == s.current {
		s.ownMessages.RESP3, s.ownMessages.Max = c.speaksRESP3(), c.out.Max
		return &s.ownMessages
	}
	c.needs = max(c.needs, s.cause)
	c.willWrite()
	return &c.out
}

// takeOwnMessages puts what the current client sent to itself after its reply.
func (c *client) takeOwnMessages() {
	if own := &c.server.ownMessages; own.Overflowed() {
		*own = resp.Writer{}
		c.out.Overflow()
	} else {
		c.out.Append(own.Drain(nil))
	}
}

// nextMessageAboutData is NextMessage for one that may reflect any write so far.
func (c *client) nextMessageAboutData() *resp.Writer {
	c.needs, _ = c.server.Store.OpenBatch()
	return c.NextMessage()
}

// settle ends a round for a client's output: it is sent, or held for the batch that it depends on.
func (c *client) settle() {
	s := c.server
	if c.out.Overflowed() {
		s.stats.outputLimitDisconnections++
		c.drop("its output reached the hard limit")
		return
	}
	c.stir()
	fresh := c.out.Len() - c.settled
	c.settled += fresh
	c.needs = min(c.needs, s.Store.Latest())
	if last := len(c.held) - 1; last >= 0 && c.held[last].batch >= c.needs {
		c.held[last].size += fresh
	} else {
		c.held = append(c.held, hold{fresh, c.needs})
	}
	c.release()
}

// release sends the held output whose batches are committed.
func (c *client) release() {
	s, released := c.server, 0
	for ; released < len(c.held) && c.held[released].batch <= s.Store.Committed(); released++ {
		c.sendable += c.held[released].size
	}
	if c.held = c.held[:copy(c.held, c.held[released:])]; len(c.held) > 0 {
		s.held.add(c)
	}
	switch {
	case released == 0:
	case c.hasReply || c.closing || c.sendable >= urgentMessages:
		c.hasReply = len(c.held) > 0
		c.send()
	default:
		s.fanout.add(c)
	}
}

// sendMessages serves the subscribers that are next in line. After a busy round it takes as long as
// that round did, so that other traffic cannot starve them.
func (s *Server) sendMessages(busy time.Duration) {
	for until := s.now + 2*busy; s.fanout.len() > 0; {
		for range min(fanoutPerRound, s.fanout.len()) {
			s.fanout.visitFirst((*client).send)
		}
		if s.tick(); s.now >= until {
			return
		}
	}
}

func (c *client) send() {
	s := c.server
	if c.sendable > 0 && !c.socketFull && !c.out.Overflowed() {
		pieces := c.out.Peek(s.pieces, min(c.sendable, sendSize))
		n, err := c.conn.Write(pieces)
		clear(pieces)
		if err != nil {
			c.close()
			return
		}
		c.out.Discard(n)
		c.sendable -= n
		c.settled -= n
		c.socketFull = c.sendable > 0
		s.stats.writes++
		s.stats.bytesOut += int64(n)
		c.bytesOut += int64(n)
		if n > 0 {
			c.sentAt = s.now
		}
	}
	c.reconsider()
}

// sendRemaining gives the clients of a stopping server a moment to take what is committed, and closes
// their connections.
func (s *Server) sendRemaining() {
	s.answered.drain((*client).settle)
	for _, c := range s.clients {
		c.closing = true
		c.release()
		c.send()
	}
	for deadline := time.Now().Add(time.Second); len(s.clients) > 0 && time.Now().Before(deadline); {
		events, _ := s.poller.Wait(10 * time.Millisecond)
		for _, event := range events {
			event.Owner.handle(event.Ready)
		}
	}
	for _, c := range s.clients {
		c.close()
	}
}
