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

// checkStopping ends the script of a server that stops. If it has written, or is one of a transaction's
// commands, the open batch gets only a part of the whole and must not be committed. Nobody has had a reply
// that depends on that batch.
func (s *Server) checkStopping(run *scripting.Run) error {
	if !s.stopping {
		return nil
	}
	if run.Written > 0 || s.current.transaction.open {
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
	caller := s.current
	defer s.suspend(caller)() // first, so that what was posted can tell that a script is busy
	events, err := s.poller.Peek()
	if err != nil {
		return // the loop will meet it too
	}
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
}

// suspend sets aside all that the caller's command has in use, and returns the function that puts it back.
func (s *Server) suspend(caller *client) (resume func()) {
	if s.scripts.readBuffer == nil {
		s.scripts.readBuffer = make([]byte, readSize)
	}
	reply, cause, ownMessages, readBuffer, args := caller.out, s.cause, s.ownMessages, s.readBuffer, s.args
	caller.out, s.current, s.ownMessages, s.readBuffer, s.args = resp.Writer{RESP3: reply.RESP3}, nil, resp.Writer{}, s.scripts.readBuffer, nil
	s.scripts.busy, s.scripts.frozenAt = true, s.Keyspace.Now
	return func() {
		ownMessages.Append(caller.out.Drain(nil)) // a WATCH can come upon an expired key, and so cause a message
		caller.out, s.current, s.cause, s.ownMessages, s.readBuffer, s.args = reply, caller, cause, ownMessages, readBuffer, args
		s.scripts.busy, s.Keyspace.Now = false, s.scripts.frozenAt
		s.roomy = false // it was judged for the others' turns
	}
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
