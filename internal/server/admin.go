package server

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/version"
)

var adminCommands = family{Group: "server", Commands: []def{
	{
		Name: "info", Syntax: "[section [section ...]]", Summary: "Describes the server and counts what it has done.",
		Arity: -1, Flags: command.Loading | command.Stale | command.Dangerous, Run: (*client).info,
	},
	{
		Name: "time", Summary: "Tells the server's time, in seconds and microseconds.",
		Arity: 1, Flags: command.Loading | command.Stale | command.Fast, Run: (*client).time,
	},
	{
		Name: "role", Summary: "Tells whom the server follows, or who follows it.",
		Arity: 1, Flags: aboutSelf | command.Fast | command.Dangerous, Category: "admin", Run: (*client).role,
	},
	{Name: "module", Summary: "Shows Redis modules, which cannot be loaded here.", Arity: -2},
	{Name: "module|list", Summary: "Lists no modules.", Arity: 2, Flags: command.Admin | command.NoScript, Run: (*client).moduleList},
	{
		Name: "lolwut", Syntax: "[VERSION version]", Summary: "Draws a picture, and tells the version.",
		Arity: -1, Flags: command.ReadOnly | command.Fast, Run: (*client).lolwut,
	},
	{
		Name: "shutdown", Syntax: "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", Summary: "Stops the server. No option makes it lose a write.",
		Arity: -1, Flags: command.Admin | command.NoScript | command.Loading | command.Stale | command.NoMulti | command.AllowBusy, Run: (*client).shutdown,
	},
}}

func (c *client) time() error {
	now := c.server.wall()
	if c.call.InScript {
		now = time.Unix(0, int64(c.server.epoch+c.server.scripts.began))
	}
	c.out.Strings(strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond()/1000))
	return nil
}

func (c *client) moduleList() error {
	c.out.Array(0)
	return nil
}

// lolwut draws queues with backlogs of random length.
func (c *client) lolwut() error {
	const queues, longest = 8, 20
	if args := c.call.Args; len(args) >= 3 && command.Is(args[1], "VERSION") {
		if _, err := command.Int(args[2]); err != nil {
			return err
		}
	}
	var picture []byte
	for range queues {
		picture = fmt.Appendf(picture, "o-> %*s -> o\n", 3*longest, strings.Repeat("[#]", rand.IntN(longest+1)))
	}
	c.out.Text(fmt.Sprintf("%s\nNothing lost. broker %s, following Redis ver. %s\n", picture, version.Broker, version.Redis))
	return nil
}

func (c *client) shutdown() error {
	var save, noSave, abort bool
	for _, arg := range c.call.Args[1:] {
		switch {
		case command.Is(arg, "SAVE"):
			save = true
		case command.Is(arg, "NOSAVE"):
			noSave = true
		case command.Is(arg, "ABORT"):
			abort = true
		case !command.Is(arg, "NOW") && !command.Is(arg, "FORCE"):
			return command.ErrSyntax
		}
	}
	switch {
	case save && noSave || abort && len(c.call.Args) > 2:
		return command.ErrSyntax
	case c.server.scripts.busy && !noSave:
		return c.server.scripts.ErrBusy()
	case abort:
		return command.Error("ERR No shutdown in progress.")
	}
	c.server.stopping = true
	return nil
}
