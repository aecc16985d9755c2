package server

import (
	"time"

	"example.org/broker/internal/alarm"
	"example.org/broker/keyspace"
)

// wait is the state of a blocked client.
type wait struct {
	command *entry // nil unless the client is blocked
	args    words
	waiter  keyspace.Waiter
	yields  bool // see keyspace.Wait

	deadline time.Duration // 0 for none
	alarm    alarm.Alarm   // at the deadline, or at an earlier retry

	// WAIT and WAITAOF wait for no key, and have their own answer to a time-out.
	answer func()
	batch  uint64 // that is to be synced
	// WAIT is for so many replicas to reach an offset.
	replicas, offset int64
	entry            uint64 // in a group, one at or after that batch
}

func (w *wait) active() bool { return w.command != nil }

// words is a copy of some commands' words, which outlives the input.
type words struct {
	bytes []byte
	words [][]byte
}

// add copies a command and returns the copy.
func (w *words) add(args [][]byte) [][]byte {
	first := len(w.words)
	for _, arg := range args {
		if cap(w.bytes)-len(w.bytes) <= len(arg) { // earlier words keep the old bytes
			w.bytes = make([]byte, 0, max(len(arg)+1, min(2*cap(w.bytes)+128, 64<<10)))
		}
		start := len(w.bytes)
		w.bytes = append(w.bytes, arg...)
		w.words = append(w.words, w.bytes[start:len(w.bytes):len(w.bytes)])
	}
	return w.words[first:len(w.words):len(w.words)]
}

func (w *words) reset() {
	clear(w.words)
	if w.bytes, w.words = w.bytes[:0], w.words[:0]; cap(w.bytes) > 4<<10 || cap(w.words) > 128 {
		*w = words{}
	}
}

// startWaiting blocks a client whose command returned keyspace.ErrBlocked.
func (c *client) startWaiting(cmd *entry) {
	s, w := c.server, &c.wait
	w.command, w.deadline, w.yields = cmd, 0, c.call.Wait.Yields
	w.args.add(c.call.Args)
	w.waiter.Join(c.call.DB, &c.call.Wait)
	if timeout := c.call.Wait.Timeout; timeout > 0 {
		w.deadline = s.now + timeout
	}
	c.setAlarm()
	if c.hungUp && !c.outlastsHangUp() {
		c.answerTimeout()
		c.stopWaiting()
		c.finish()
	}
}

// outlastsHangUp reports whether the wait is sure to end soon, with an answer that can still arrive.
func (c *client) outlastsHangUp() bool { return c.wait.yields && !c.broken }

func (c *client) answerTimeout() {
	if c.wait.answer != nil {
		c.wait.answer()
	} else {
		c.out.NullArray()
	}
}

func (c *client) stopWaiting() {
	if w := &c.wait; w.active() {
		w.waiter.Leave()
		w.command, w.answer = nil, nil
		w.args.reset()
		c.server.timers.Set(&w.alarm, c, 0)
	}
}

// setAlarm follows a run of the command that blocked.
func (c *client) setAlarm() {
	at := c.wait.deadline
	if retryAt := c.call.Wait.RetryAt; retryAt != 0 {
		if retry := max(c.server.whenIs(retryAt), c.server.now+1); at == 0 || retry < at {
			at = retry
		}
	}
	c.server.timers.Set(&c.wait.alarm, c, int64(at))
	c.call.Wait = keyspace.Wait{} // it points into the input
}

// retry runs the blocked command again, and reports whether that ended the wait.
func (c *client) retry() bool {
	cmd, start := c.wait.command, c.beginCommand()
	c.call.CanBlock, c.call.Retried = true, true
	blocked := c.run(cmd, c.wait.args.words)
	c.call.Retried = false
	if blocked {
		c.setAlarm()
	} else {
		c.stopWaiting()
	}
	c.endCommand(cmd, start)
	if !blocked && c.hasRequests() {
		c.server.runnable.add(c)
	}
	return !blocked
}

// interrupt ends a wait with an error, or as a time-out if that is nil.
func (c *client) interrupt(err error) {
	s, cmd := c.server, c.wait.command
	c.needs, _ = s.Store.OpenBatch()
	c.beginReply()
	start := c.out.Mark()
	c.countCall(&s.stats.commands[cmd.Index], 0)
	if err == nil {
		c.answerTimeout()
	} else {
		s.stats.commands[cmd.Index].failed++
		c.replyError(err)
	}
	c.stopWaiting()
	if c.replies != replyOn {
		c.silence(cmd, start)
	}
	c.reconsider()
}

// giveUp ends the wait of a client that hung up. The rest of its pipeline must not take a job either.
func (c *client) giveUp() {
	c.interrupt(nil)
	c.finish()
}

func (s *Server) fireTimers() {
	now := int64(s.now)
	for c, at := s.timers.Next(); at != 0 && at <= now; c, at = s.timers.Next() {
		switch {
		case c.wait.deadline != 0 && c.wait.deadline <= s.now:
			c.interrupt(nil)
		case s.pause.active() || s.journalFull:
			c.call.Wait.RetryAt = s.Keyspace.Now + sweepInterval.Milliseconds()
			c.setAlarm()
		default:
			c.retry()
			s.Keyspace.ServeWaiters()
		}
	}
}
