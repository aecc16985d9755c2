package server

import (
	"fmt"
	"time"

	"example.org/broker/internal/command"
)

const readsSlowlog = anyTime | command.Admin

var slowlogCommands = family{Group: "server", Commands: []def{
	{Name: "slowlog", Summary: "Shows the commands that took longer than slowlog-log-slower-than.", Arity: -2},
	{
		Name: "slowlog|get", Syntax: "[count]", Summary: "Lists the latest slow commands: 10 by default, and all for -1.",
		Arity: -2, Flags: readsSlowlog, Run: (*client).slowlogGet,
	},
	{Name: "slowlog|len", Summary: "Counts the commands in the slow log.", Arity: 2, Flags: readsSlowlog, Run: (*client).slowlogLen},
	{Name: "slowlog|reset", Summary: "Empties the slow log.", Arity: 2, Flags: readsSlowlog, Run: (*client).slowlogReset},
}}

// The slow log keeps only so much of a command.
const (
	slowlogWords    = 32
	slowlogWordSize = 128
)

type slowlog struct {
	entries []slowCommand // the oldest first
	nextID  int64
}

type slowCommand struct {
	id         int64
	at, took   time.Duration // at is a Unix time
	words      []string
	addr, name string
}

// logSlow follows a command that reached slowlog-log-slower-than.
func (c *client) logSlow(cmd *entry, args [][]byte, took time.Duration) {
	if cmd.Flags.Has(command.SkipSlowlog) {
		return
	}
	s, log := c.server, &c.server.slowlog
	s.stats.commands[cmd.Index].slow.add(took)
	s.stats.slow.add(took)
	log.entries = append(log.entries, slowCommand{log.nextID, s.epoch + s.now, took, abridge(redacted(cmd, args)), c.addr, c.name})
	log.nextID++
	s.trimSlowlog()
}

func abridge(args [][]byte) []string {
	words := make([]string, min(len(args), slowlogWords))
	for i := range words {
		switch arg := args[i]; {
		case i == slowlogWords-1 && len(args) > slowlogWords:
			words[i] = fmt.Sprintf("... (%d more arguments)", len(args)-i)
		case len(arg) > slowlogWordSize:
			words[i] = fmt.Sprintf("%s... (%d more bytes)", arg[:slowlogWordSize], len(arg)-slowlogWordSize)
		default:
			words[i] = string(arg)
		}
	}
	return words
}

// trimSlowlog applies slowlog-max-len, and returns what is left.
func (s *Server) trimSlowlog() []slowCommand {
	log := &s.slowlog
	if excess := int64(len(log.entries)) - s.config.SlowlogMaxLen; excess > 0 {
		clear(log.entries[:excess])
		log.entries = log.entries[excess:]
	}
	return log.entries
}

func (c *client) slowlogGet() (err error) {
	count := int64(10)
	if args := c.call.Args; len(args) > 3 {
		return command.ErrSubcommand(args)
	} else if len(args) == 3 {
		if count, err = command.IntAtLeast(args[2], -1, command.Error("ERR count should be greater than or equal to -1")); err != nil {
			return err
		}
	}
	c.seesData()
	entries := c.server.trimSlowlog()
	if count >= 0 && count < int64(len(entries)) {
		entries = entries[len(entries)-int(count):]
	}
	c.out.Array(len(entries))
	for i := len(entries) - 1; i >= 0; i-- {
		e := &entries[i]
		c.out.Array(6)
		c.out.Int64(e.id)
		c.out.Int64(seconds(e.at))
		c.out.Int64(e.took.Microseconds())
		c.out.Strings(e.words...)
		c.out.String(e.addr)
		c.out.String(e.name)
	}
	return nil
}

func (c *client) slowlogLen() error {
	c.out.Int(len(c.server.trimSlowlog()))
	return nil
}

func (c *client) slowlogReset() error {
	c.server.slowlog.entries = nil
	c.out.OK()
	return nil
}
