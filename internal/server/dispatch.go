package server

import (
	"errors"
	"strings"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/scripting"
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
	var flags command.Flags
	if err = c.checkAccess(cmd, args, err); err == nil {
		err, flags = c.mayRun(cmd), s.flagsFor(cmd, args)
	}
	switch {
	case err != nil:
	case s.readOnly && s.group != nil && s.group.isTakingOver() && dependsOnLead(flags):
		s.postponed.add(c)
		return false
	case s.readOnly:
		err = c.mayRunReadOnly(cmd, flags)
	case !s.pause.active():
		if err = c.checkSpace(cmd, flags, args); err == nil {
			err = c.checkMemory(cmd, flags)
		}
	case c.postpone(c.wouldRun(cmd, flags)):
		return false
	}
	if err == nil && s.config.Replicas.MinToWrite > 0 {
		err = s.checkReplicas(flags | c.wouldRun(cmd, flags))
	}
	if err == nil && s.ample == 0 && c.wouldRun(cmd, flags).Has(command.Write|command.Scripted) && s.Store.Congested() {
		s.paused.add(c)
		return false
	}
	c.lastCommand = cmd

	start := c.beginCommand()
	switch {
	case err != nil:
		c.reject(cmd, args, err)
	case c.transaction.open && !cmd.Flags.Has(command.Immediate):
		c.transaction.enqueue(cmd, flags, args)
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
	if !s.scripts.busy {
		s.Keyspace.ServeWaiters()
	}
	return !c.parked
}

func (c *client) mayRun(cmd *entry) error {
	switch {
	case c.transaction.open && cmd.Flags.Has(command.NoMulti):
		return command.Error("ERR Command not allowed inside a transaction")
	case c.inSubscriberMode() && !cmd.Flags.Has(command.Subscribed):
		return command.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", cmd.Name)
	case c.server.scripts.busy:
		return c.server.mayInterrupt(cmd)
	case c.server.group != nil && (cmd.Name == "replicaof" || cmd.Name == "slaveof"):
		return command.Error("ERR REPLICAOF is not allowed in a group: move the data to a single node, and make that its first member")
	}
	return nil
}

// inSubscriberMode reports whether the client cannot tell replies from messages.
func (c *client) inSubscriberMode() bool {
	return c.subscriber.Subscribed() && !c.out.RESP3 && !c.call.InScript
}

// wouldRun returns the flags of all that a request with the given flags would run, and not just queue.
func (c *client) wouldRun(cmd *entry, flags command.Flags) command.Flags {
	switch {
	case !c.transaction.open:
		return flags
	case cmd.Name == "exec":
		return c.transaction.flags
	}
	return 0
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
		if len(s.monitors) > 0 {
			c.showMonitors(cmd, args)
		}
		err = command.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
	}
	if cmd != nil && !c.quiet {
		s.stats.commands[cmd.Index].rejected++
	}
	if c.tracker != nil && !c.transaction.open {
		c.tracker.opted = false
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
	if s.replicas.mirror != nil {
		s.mirrorRequest()
	}
	if c.replies != replyOn && !c.parked {
		c.silence(cmd, start)
	}
	if s.ownMessages.Len() > 0 {
		c.takeOwnMessages()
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
	if c.quiet {
		return c.runQuietly(cmd)
	}
	began, start := s.now, c.out.Mark()
	err := cmd.Run(c)
	if c.call.CanBlock {
		s.tick()
	} else {
		s.now = time.Since(s.started) // for keys, time stands still inside a transaction
	}
	if c.parked {
		c.out.Rewind(start)
		return false
	}
	if len(s.monitors) > 0 {
		c.showMonitors(cmd, args)
	}
	if c.tracker != nil {
		c.track(cmd, args)
	}
	if s.replicas.mirror != nil && err == nil {
		c.mirrorMessage(cmd, args)
	}

	stats, took := &s.stats.commands[cmd.Index], s.now-began
	stats.time += took
	if err != nil && errors.Is(err, keyspace.ErrBlocked) {
		return true
	}
	c.countCall(stats, took)
	if uint64(took)/1000 >= uint64(s.config.SlowlogThreshold) { // -1 is the largest
		c.logSlow(cmd, args, took)
	}
	if s.config.LatencyThreshold != 0 {
		c.noteCommandLatency(cmd, took)
	}
	if err != nil {
		stats.failed++
		c.out.Rewind(start)
		c.replyError(c.checkDamage(cmd, err))
	}
	if s.hotkeys.active {
		c.chargeKeys(cmd, args, took, start)
	}
	return false
}

// checkDamage deals with a command that ran into unreadable data. It just fails, unless it is a write
// that was left half done: then the server stops before that can be stored or seen.
func (c *client) checkDamage(cmd *entry, err error) error {
	damage, ok := errors.AsType[*storage.DamageError](err)
	if !ok {
		return err
	}
	s := c.server
	s.log.Error().Err(damage).Str("command", cmd.Name).Msg("cannot read stored data")
	if cmd.Flags.Has(command.Write) && c.call.Altered() {
		s.Store.Abandon(damage)
		s.stopping = true
	}
	s.refillIfPossible(damage)
	return command.Error("ERR " + damage.Error())
}

func (c *client) replyError(err error) {
	if _, counted := err.(scripting.PassedOnError); !counted && !c.quiet { //nolint:errorlint // it is never wrapped
		c.server.stats.countError(err)
	}
	c.out.Error(err)
}

// runOnKeys is how a client runs a handler of the keyspace.
func runOnKeys(c *client, handler func(*keyspace.Call) error) error {
	c.seesData()
	err := c.tryOrPark(handler)
	if c.call.Wrote() {
		c.server.savePoint.changes++
	}
	return err
}

// runOnChannels is how a client runs a handler of pub/sub.
func runOnChannels(c *client, handler func(*pubsub.Call) error) error {
	call := &c.server.pubsubCall
	*call = pubsub.Call{Args: c.call.Args, Reply: &c.out, Hub: c.server.hub, Subscriber: &c.subscriber}
	if c.server.group != nil && isPublish(call.Args) {
		return c.publishInGroup(call, handler)
	}
	return handler(call)
}
