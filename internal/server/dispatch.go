package server

import (
	"errors"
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
		var later bool
		flags = s.flagsFor(cmd, args)
		if later, err = c.vet(cmd, flags, args); later {
			return false
		}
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
