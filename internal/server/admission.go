package server

import (
	"strings"

	"example.org/broker/internal/command"
)

// vet returns why a request for a command may not run, or that it must be given again later.
func (c *client) vet(cmd *entry, flags command.Flags, args [][]byte) (later bool, err error) {
	if err = c.mayRun(cmd); err != nil {
		return false, err
	}
	s, runs := c.server, c.wouldRun(cmd, flags)
	switch {
	case s.readOnly && s.group != nil && s.group.isTakingOver() && dependsOnLead(flags):
		s.postponed.add(c)
		return true, nil
	case s.readOnly:
		err = c.mayRunReadOnly(cmd, flags)
	case s.pause.active():
		if c.postpone(runs) {
			return true, nil
		}
	case !(flags | runs).Has(command.Write | command.DenyOOM | command.Scripted):
		return false, nil
	default:
		if err = c.checkSpace(cmd, flags, args); err == nil && s.config.MaxMemory != 0 {
			err = c.checkMemory(cmd, flags)
		}
	}
	if err == nil && s.config.Replicas.MinToWrite > 0 {
		err = s.checkReplicas(flags | runs)
	}
	if err == nil && !s.roomy && runs.Has(command.Write|command.Scripted) && s.Store.Congested() {
		s.paused.add(c)
		return true, nil
	}
	return false, err
}

func (c *client) mayRun(cmd *entry) error {
	switch {
	case c.transaction.open && cmd.Flags.Has(command.NoMulti):
		return command.Error("ERR Command not allowed inside a transaction")
	case c.inSubscriberMode() && !cmd.Flags.Has(command.Subscribed):
		return command.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", cmd.Name)
	case c.server.scripts.busy:
		return c.server.mayInterrupt(cmd)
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
