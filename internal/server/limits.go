package server

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// jammedFor is how long a client whose backlogs are both full may go without reading. It is almost
// certainly waiting to finish a write, which we no longer read.
const jammedFor = time.Minute

// sweeper keeps the cost of a sweep from growing with the clients that do nothing.
type sweeper struct {
	lively   []*client // have changed since the last sweep, or hold something that time can change
	memory   int64     // of all clients, as last counted
	nextIdle time.Duration
}

// swept is a client's entry with the sweeper.
type swept struct {
	lively bool
	memory int64
}

// stir must follow anything that may change a client's memory.
func (c *client) stir() {
	if !c.swept.lively {
		c.swept.lively = true
		c.server.sweeper.lively = append(c.server.sweeper.lively, c)
	}
}

// sweepClients applies the limits that depend on time or on all clients together.
func (s *Server) sweepClients() {
	sw := &s.sweeper
	if s.config.Timeout != 0 && s.now >= sw.nextIdle {
		sw.nextIdle = s.now + time.Second
		s.closeIdleClients()
	}
	for i := 0; i < len(sw.lively); {
		c := sw.lively[i]
		var memory int64
		if c.checkLimits(); !c.closed {
			memory = c.memory()
		}
		sw.memory, c.swept.memory = sw.memory+memory-c.swept.memory, memory
		if c.swept.lively = c.out.Len() > 0 || c.overSince != 0; c.swept.lively {
			i++
			continue
		}
		last := len(sw.lively) - 1
		sw.lively[i], sw.lively[last] = sw.lively[last], nil
		sw.lively = sw.lively[:last]
	}
	s.stats.sample(s.now)
	s.hotkeys.stopIfDue(s.now)
	s.unsavedChanges()
	s.stats.clientMemory = sw.memory
	s.evictClients(sw.memory)
}

func (s *Server) closeIdleClients() {
	for _, c := range s.clients {
		if c.idleFor() > time.Duration(s.config.Timeout)*time.Second {
			s.log.Debug().Int64("client", c.id).Str("addr", c.addr).Msg("disconnected: it was idle")
			c.close()
		}
	}
}

func (s *Server) evictClients(total int64) {
	limit := s.config.ClientMemory.Of(s.memory)
	if limit == 0 || total <= limit {
		return
	}
	largestFirst := func(a, b *client) int { return cmp.Compare(b.memory(), a.memory()) }
	for _, c := range slices.SortedFunc(maps.Values(s.clients), largestFirst) {
		if total > limit && !c.noEvict {
			total -= c.memory()
			s.stats.evictedClients++
			c.drop("all clients together reached maxmemory-clients")
		}
	}
}

func (c *client) memory() int64 {
	return int64(cap(c.buffer) + c.out.Len() + c.transaction.size + cap(c.wait.args.bytes))
}

func (c *client) checkLimits() {
	s := c.server
	limit := c.outputLimit()
	if limit.Soft == 0 || int64(c.out.Len()) < limit.Soft {
		c.overSince = 0
	} else if c.overSince == 0 {
		c.overSince = s.now
	}

	stuck := c.socketFull && (c.closing || c.out.Len() >= maxBacklog && !c.wantsInput())
	switch {
	case c.overSince != 0 && s.now-c.overSince > time.Duration(limit.SoftSeconds)*time.Second:
		s.stats.outputLimitDisconnections++
		c.drop("its output stayed above the soft limit")
	case stuck && s.now-c.sentAt > jammedFor:
		s.stats.outputLimitDisconnections++
		c.drop("it does not read its replies")
	}
}

// idleFor is how long the client has been silent without waiting for anything from us.
func (c *client) idleFor() time.Duration {
	if c.wait.active() || c.heldBack() || len(c.held) > 0 || c.subscriber.Subscribed() || c.monitoring || c.isDownloading() || c.server.runnable.has(c) {
		return 0
	}
	return c.server.now - max(c.activeAt, c.sentAt)
}
