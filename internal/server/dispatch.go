package server

import (
	"errors"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/pubsub"
	"example.org/broker/storage"
)

// entry is a command that a client can run.
type entry = command.Entry[*client]

// replyMode is what CLIENT REPLY set.
type replyMode uint8

const (
	replyOn replyMode = iota
	replyOff
	replySkipNext
	replySkipThis
)

// dispatch handles one request. It reports false if the request must be given again later.
func (c *client) dispatch(args [][]byte) bool {
	s := c.server
	cmd, err := s.commands.Resolve(args)
	if err = c.checkAccess(cmd, args, err); err == nil {
		err = c.mayRun(cmd)
	}
	if err == nil && c.wouldWrite(cmd) && s.Store.Congested() {
		s.paused.add(c)
		return false
	}
	c.lastCommand = cmd

	start := c.beginCommand()
	switch {
	case err != nil:
		c.reject(cmd, args, err)
	case c.transaction.open && !cmd.Flags.Has(command.Immediate):
		c.transaction.enqueue(cmd, args)
		c.out.Status("QUEUED")
	case c.broken && cmd.Flags.Has(command.Blocking):
		c.finish() // it would take a job that cannot reach it
	default:
		c.call.CanBlock = true
		if blocked := c.run(cmd, args); blocked {
			c.startWaiting(cmd)
		}
	}
	c.endCommand(cmd, start)
	s.Keyspace.ServeWaiters()
	return true
}

func (c *client) mayRun(cmd *entry) error {
	switch {
	case c.transaction.open && cmd.Flags.Has(command.NoMulti):
		return command.Error("ERR Command not allowed inside a transaction")
	case c.inSubscriberMode() && !cmd.Flags.Has(command.Subscribed):
		return command.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", cmd.Name)
	}
	return c.checkMemory(cmd)
}

// inSubscriberMode reports whether the client cannot tell replies from messages.
func (c *client) inSubscriberMode() bool { return c.subscriber.Subscribed() && !c.out.RESP3 }

func (c *client) wouldWrite(cmd *entry) bool {
	if c.transaction.open {
		return c.transaction.writes && cmd.Name == "exec"
	}
	return cmd.Flags.Has(command.Write)
}

// reject answers a request that cannot run at all, which also dooms an open transaction.
func (c *client) reject(cmd *entry, args [][]byte, err error) {
	s := c.server
	c.transaction.doomed = c.transaction.open
	switch {
	case command.Is(args[0], "POST") || command.Is(args[0], "HOST:"):
		// A web page can make a browser send HTTP here, with commands in the body.
		s.log.Warn().Str("addr", c.addr).Msg("disconnected: it sent HTTP")
		c.finish()
		return
	case cmd != nil && cmd.Name == "exec":
		c.transaction.reset()
		err = command.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
	}
	if cmd != nil {
		s.stats.commands[cmd.Index].rejected++
	}
	c.replyError(err)
}

// beginCommand and endCommand surround all that a request does, a whole transaction for example.
func (c *client) beginCommand() (start resp.Mark) {
	c.beginReply()
	c.server.current, c.server.cause = c, c.needs
	return c.out.Mark()
}

func (c *client) endCommand(cmd *entry, start resp.Mark) {
	s := c.server
	s.current, c.call.Args = nil, nil
	if c.replies != replyOn {
		c.silence(cmd, start)
	}
	if s.ownMessages.Len() > 0 {
		c.out.Append(s.ownMessages.Drain(nil))
	}
}

// silence takes back a reply that the client did not want. The confirmations of subscriptions count as
// messages, and stay.
func (c *client) silence(cmd *entry, start resp.Mark) {
	if cmd == nil || !cmd.Flags.Has(command.PubSub) || !cmd.Flags.Has(command.Subscribed) {
		c.out.Rewind(start)
	}
	switch {
	case c.wait.active():
	case c.replies == replySkipNext:
		c.replies = replySkipThis
	case c.replies == replySkipThis:
		c.replies = replyOn
	}
}

// run calls a handler and answers its error. It reports whether the command blocked instead.
func (c *client) run(cmd *entry, args [][]byte) (blocked bool) {
	s := c.server
	c.call.Args = args
	began, start := s.now, c.out.Mark()
	err := cmd.Run(c)
	if c.call.CanBlock { // time stands still inside a transaction
		s.tick()
	}

	stats := &s.stats.commands[cmd.Index]
	stats.time += s.now - began
	if errors.Is(err, keyspace.ErrBlocked) {
		return true
	}
	stats.calls++
	s.stats.commandCount++
	c.commandCount++
	if err != nil {
		stats.failed++
		c.out.Rewind(start)
		c.replyError(c.checkDamage(cmd, err))
	}
	return false
}

// checkDamage deals with a command that ran into unreadable data. A read just fails. A write may have
// been left half done, so the server stops before that can be stored or seen.
func (c *client) checkDamage(cmd *entry, err error) error {
	damage, ok := errors.AsType[*storage.DamageError](err)
	if !ok {
		return err
	}
	s := c.server
	s.log.Error().Err(damage).Str("command", cmd.Name).Msg("cannot read stored data")
	if cmd.Flags.Has(command.Write) {
		s.Store.Abandon(damage)
		s.stopping = true
	}
	return command.Error("ERR " + damage.Error())
}

func (c *client) replyError(err error) {
	c.server.stats.errorReplies++
	c.out.Error(err)
}

// runOnKeys is how a client runs a handler of the keyspace.
func runOnKeys(c *client, handler func(*keyspace.Call) error) (err error) {
	defer storage.CatchDamage(&err)
	c.seesData()
	return c.call.Run(handler)
}

// runOnChannels is how a client runs a handler of pub/sub.
func runOnChannels(c *client, handler func(*pubsub.Call) error) error {
	call := &c.server.pubsubCall
	*call = pubsub.Call{Args: c.call.Args, Reply: &c.out, Hub: c.server.hub, Subscriber: &c.subscriber}
	return handler(call)
}
