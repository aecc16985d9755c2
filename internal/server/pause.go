package server

import (
	"time"

	"example.org/broker/internal/command"
)

var pauseCommands = family{Group: "connection", Category: "connection", Commands: []def{
	{
		Name: "client|pause", Syntax: "timeout [WRITE | ALL]", Summary: "Holds back all commands, or all writes, for some milliseconds. Expiry and eviction wait too.",
		Arity: -3, Flags: aboutOthers, Run: (*client).clientPause,
	},
	{Name: "client|unpause", Summary: "Ends a pause.", Arity: 2, Flags: aboutOthers, Run: (*client).clientUnpause},
}}

// pause is what CLIENT PAUSE set. Of several, the longest time and the stricter mode count.
type pause struct {
	until time.Duration // 0 if there is none
	all   bool          // and not just writes
}

func (p *pause) active() bool { return p.until != 0 }

func (c *client) clientPause() error {
	s, args := c.server, c.call.Args
	all := len(args) == 3 || command.Is(args[3], "ALL")
	switch {
	case len(args) > 4:
		return command.ErrSubcommand(args)
	case !all && !command.Is(args[3], "WRITE"):
		return command.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	length, err := command.Milliseconds(args[2], s.Keyspace.Now)
	if err == nil {
		s.pause = pause{max(s.pause.until, s.now+length), s.pause.all || all}
	}
	return c.okUnless(err)
}

func (c *client) clientUnpause() error {
	c.server.unpause()
	c.out.OK()
	return nil
}

func (s *Server) unpause() {
	s.pause = pause{}
	s.reviewExpiry()
	s.postponed.drain((*client).reconsider)
}

// reviewExpiry must follow a change to any of the reasons for which overdue keys are only hidden. A pause
// becomes one in postpone.
func (s *Server) reviewExpiry() {
	s.Keyspace.Paused = s.readOnly || s.journalFull || s.Keyspace.Paused && s.pause.active()
}

// postpone reports whether a request must wait for the end of the pause, and has the client do so.
func (c *client) postpone(wouldRun command.Flags) bool {
	s := c.server
	s.Keyspace.Paused = true // no earlier, since the transaction that began the pause may go on to write
	if !s.pause.all && !wouldRun.Has(command.Write|command.Pausable|command.Scripted) {
		return false
	}
	if c.hungUp {
		c.finish()
	} else {
		s.postponed.add(c)
	}
	return true
}
