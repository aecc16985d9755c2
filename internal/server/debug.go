package server

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

const debugFlags = command.Admin | command.NoScript | command.Loading | command.Stale

var debugCommands = family{Group: "server", Commands: []def{
	{
		Name: "debug", Syntax: "<OBJECT key | SLEEP seconds | RELOAD | SEGFAULT | HELP>",
		Summary: "Helps to test the server and its clients. It is refused unless enable-debug-command allows it.",
		Arity:   -2, Flags: debugFlags, Run: (*client).debug,
	},
}}

const errDebugOff command.Error = `ERR DEBUG command not allowed. If the enable-debug-command option is set to "local", you can run it ` +
	"from a local connection, otherwise you need to set this option in the configuration file, and then restart the server."

var debugHelp = []string{
	"DEBUG <subcommand> [<arg> [value] [opt] ...]. Subcommands are:",
	"OBJECT key", "    Tells how a key's value is kept.",
	"SLEEP seconds", "    Stops the whole server for a while.",
	"RELOAD", "    Writes a checkpoint, and loads all keys back from it.",
	"SEGFAULT", "    Crashes the server.",
	"HELP", "    Lists these subcommands.",
}

// debug tells its subcommands apart by itself, because to ACL rules and COMMAND it has none.
func (c *client) debug() error {
	if who := c.server.config.DebugCommand; who != "yes" && (who != "local" || !c.local) {
		return errDebugOff
	}
	args := c.call.Args
	is := func(name string, words int) bool { return command.Is(args[1], name) && len(args) == words }
	switch {
	case is("OBJECT", 3):
		return c.debugObject(args[2])
	case is("SLEEP", 3):
		const longest = 1 << 32
		if seconds, ok := resp.ParseFloat(args[2]); ok {
			time.Sleep(time.Duration(min(max(seconds, 0), longest) * float64(time.Second)))
		}
		c.out.OK()
	case is("RELOAD", 2):
		return c.debugReload()
	case is("SEGFAULT", 2):
		c.server.log.Error().Int64("client", c.id).Msg("crashing as DEBUG SEGFAULT asks")
		_ = syscall.Kill(os.Getpid(), syscall.SIGSEGV) // a process may always signal itself
		select {}
	case is("HELP", 2):
		c.out.Array(len(debugHelp))
		for _, line := range debugHelp {
			c.out.Status(line)
		}
	default:
		return command.ErrSubcommand(args)
	}
	return nil
}

func (c *client) debugObject(key []byte) error {
	c.seesData()
	d, found := c.call.DB.Describe(key)
	if !found {
		return command.ErrNoSuchKey
	}
	// Clients expect Redis's first fields. Nothing here has a lasting address.
	idleSince := (c.call.Now()/1000 - d.IdleSeconds) & (1<<24 - 1)
	c.out.Status(fmt.Sprintf("Value at:0x0 refcount:1 encoding:%s serializedlength:%d lru:%d lru_seconds_idle:%d packed:%t cold_bytes:%d",
		d.Encoding, d.Memory, idleSince, d.IdleSeconds, d.Packed, d.Cold))
	return nil
}

func (c *client) debugReload() error {
	if c.transaction.open {
		return command.Error("ERR DEBUG RELOAD is not allowed inside a transaction") // it would store one half
	}
	if c.server.group != nil {
		return command.Error("ERR DEBUG RELOAD is not allowed in a group")
	}
	if err := c.server.Store.Reload(); err != nil {
		return command.Error("ERR " + err.Error())
	}
	c.out.OK()
	return nil
}
