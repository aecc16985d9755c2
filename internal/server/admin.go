package server

import (
	"strconv"
	"time"

	cmd "example.org/broker/internal/command"
)

var adminCommands = family{Group: "server", Commands: []def{
	{
		Name: "info", Syntax: "[section [section ...]]", Summary: "Describes the server and counts what it has done.",
		Arity: -1, Flags: cmd.Loading | cmd.Stale | cmd.Dangerous, Run: (*client).info,
	},
	{
		Name: "time", Summary: "Tells the server's time, in seconds and microseconds.",
		Arity: 1, Flags: cmd.Loading | cmd.Stale | cmd.Fast, Run: (*client).time,
	},
	{
		Name: "save", Summary: "Writes a checkpoint while all clients wait. Durability never needs it.",
		Arity: 1, Flags: cmd.Admin | cmd.NoScript | cmd.NoMulti, Run: (*client).save,
	},
	{
		Name: "bgsave", Syntax: "[SCHEDULE]", Summary: "Starts a checkpoint.",
		Arity: -1, Flags: cmd.Admin | cmd.NoScript, Run: (*client).bgsave,
	},
	{
		Name: "lastsave", Summary: "Tells the Unix time of the last checkpoint.",
		Arity: 1, Flags: cmd.Loading | cmd.Stale | cmd.Fast | cmd.Dangerous, Run: (*client).lastSave,
	},
	{
		Name: "shutdown", Syntax: "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", Summary: "Stops the server. No option makes it lose a write.",
		Arity: -1, Flags: cmd.Admin | cmd.NoScript | cmd.Loading | cmd.Stale | cmd.NoMulti | cmd.AllowBusy, Run: (*client).shutdown,
	},
}}

func (c *client) time() error {
	now := time.Now()
	c.out.Strings(strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond()/1000))
	return nil
}

func (c *client) save() error {
	if err := c.server.Store.Checkpoint(); err != nil {
		return cmd.Error("ERR " + err.Error())
	}
	c.out.OK()
	return nil
}

func (c *client) bgsave() error {
	if args := c.call.Args; len(args) > 2 || len(args) == 2 && !cmd.Is(args[1], "SCHEDULE") {
		return cmd.ErrSyntax
	}
	c.server.Store.RequestCheckpoint()
	c.out.Status("Background saving started")
	return nil
}

func (c *client) lastSave() error {
	c.out.Int64(c.server.Store.Stats().LastCheckpoint.Unix())
	return nil
}

func (c *client) shutdown() error {
	var save, noSave, abort bool
	for _, arg := range c.call.Args[1:] {
		switch {
		case cmd.Is(arg, "SAVE"):
			save = true
		case cmd.Is(arg, "NOSAVE"):
			noSave = true
		case cmd.Is(arg, "ABORT"):
			abort = true
		case !cmd.Is(arg, "NOW") && !cmd.Is(arg, "FORCE"):
			return cmd.ErrSyntax
		}
	}
	switch {
	case save && noSave || abort && len(c.call.Args) > 2:
		return cmd.ErrSyntax
	case abort:
		return cmd.Error("ERR No shutdown in progress.")
	}
	c.server.stopping = true
	return nil
}
