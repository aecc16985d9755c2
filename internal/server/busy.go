package server

import (
	"errors"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/scripting"
	"example.org/broker/internal/transport"
)

// busyInterval is how often a busy script stops for other clients.
const busyInterval = time.Millisecond

const errScriptCutShort command.Error = "ERR the server stopped in the middle of a script"

func (h scriptHost) Poll(run *scripting.Run) error {
	h.now = time.Since(h.started)
	threshold := h.config.BusyThreshold
	if threshold > 0 && (h.now-h.scripts.began).Milliseconds() >= threshold && h.now-h.scripts.servedAt >= busyInterval {
		if h.scripts.servedAt <= h.scripts.began {
			h.log.Warn().Int64("client", h.current.id).Str("script", run.Name).Msg("a script has passed busy-reply-threshold")
		}
		h.serveOthers()
		h.scripts.servedAt = h.now
	}
	return h.checkStopping(run)
}

// checkStopping ends the script of a server that stops. If it has written, the open batch holds a part of
// it and must not be committed. Nobody has had a reply that depends on that batch.
func (s *Server) checkStopping(run *scripting.Run) error {
	if !s.stopping {
		return nil
	}
	if run.Written > 0 {
		s.Store.Abandon(errScriptCutShort)
	}
	return errScriptCutShort
}

func (s *Server) closeStore() error {
	err := s.Store.Close()
	if errors.Is(err, errScriptCutShort) {
		s.log.Warn().Msg("dropped the writes of an unfinished script")
		return nil
	}
	return err
}

// serveOthers is a round in the middle of a script. It only reads requests and sends what is committed:
// no batch is sealed, and no timer, waiter, expiry or checkpoint runs. The caller, whose request and reply
// are both half done, is left alone.
func (s *Server) serveOthers() {
	events, err := s.poller.Peek()
	if err != nil {
		return // the loop will meet it too
	}
	caller, cause, ownMessages, readBuffer, args := s.current, s.cause, s.ownMessages, s.readBuffer, s.args
	s.current, s.ownMessages, s.args = nil, resp.Writer{}, nil
	if len(events) > 0 {
		s.readBuffer = make([]byte, readSize)
	}
	s.scripts.busy, s.scripts.frozenAt = true, s.Keyspace.Now

	for _, event := range events {
		if c := event.Owner; c != caller {
			if event.Ready&transport.HungUp != 0 {
				c.hangUp(event.Ready&transport.Broken != 0)
			}
			c.handle(event.Ready)
		}
	}
	drainBut(&s.runnable, caller, (*client).takeTurn)
	drainBut(&s.answered, caller, (*client).settle)

	s.scripts.busy, s.Keyspace.Now = false, s.scripts.frozenAt
	s.current, s.cause, s.ownMessages, s.readBuffer, s.args = caller, cause, ownMessages, readBuffer, args
}

func drainBut(list *clientList, exception *client, visit func(*client)) {
	list.drain(func(c *client) {
		if c == exception {
			list.add(c)
		} else {
			visit(c)
		}
	})
}

// mayInterrupt refuses all but a few commands in the middle of a script. For keys, time stands still meanwhile.
func (s *Server) mayInterrupt(cmd *entry) error {
	if s.Keyspace.Now = s.scripts.frozenAt; !cmd.Flags.Has(command.AllowBusy) {
		return s.scripts.ErrBusy()
	}
	return nil
}
