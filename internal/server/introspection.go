package server

import (
	"bytes"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/glob"
	"example.org/broker/internal/resp"
)

var introspectionCommands = family{Group: "server", Category: "connection", Commands: []def{
	{Name: "command", Summary: "Describes every command.", Arity: -1, Flags: anyTime, Run: (*client).commandInfo},
	{Name: "command|count", Summary: "Counts the commands.", Arity: 2, Flags: anyTime, Run: (*client).commandTotal},
	{
		Name: "command|info", Syntax: "[name [name ...]]", Summary: "Tells the arity, flags and keys of commands.",
		Arity: -2, Flags: anyTime, Run: (*client).commandInfo,
	},
	{
		Name: "command|docs", Syntax: "[name [name ...]]", Summary: "Tells what commands do.",
		Arity: -2, Flags: anyTime, Run: (*client).commandDocs,
	},
	{
		Name: "command|list", Syntax: "[FILTERBY <MODULE name | ACLCAT category | PATTERN pattern>]", Summary: "Lists the names of commands.",
		Arity: -2, Flags: anyTime, Run: (*client).commandList,
	},
	{
		Name: "command|getkeys", Syntax: "command [arg [arg ...]]", Summary: "Picks the keys from a command's arguments.",
		Arity: -3, Flags: anyTime, Run: func(c *client) error { return c.commandGetKeys(false) },
	},
	{
		Name: "command|getkeysandflags", Syntax: "command [arg [arg ...]]", Summary: "Picks the keys from a command's arguments, and tells what it does with each.",
		Arity: -3, Flags: anyTime, Run: func(c *client) error { return c.commandGetKeys(true) },
	},
}}

func (s *Server) topLevelCommands() []*entry {
	return slices.DeleteFunc(slices.Clone(s.commands.All), func(e *entry) bool { return strings.Contains(e.Name, "|") })
}

// namedCommands returns the commands that the arguments name, with nil for an unknown one, or else all.
func (c *client) namedCommands() (named []*entry) {
	if len(c.call.Args) <= 2 {
		return c.server.topLevelCommands()
	}
	for _, name := range c.call.Args[2:] {
		named = append(named, c.server.commands.Named(string(name)))
	}
	return named
}

func (c *client) commandTotal() error {
	c.out.Int(len(c.server.topLevelCommands()))
	return nil
}

func (c *client) commandInfo() error {
	named := c.namedCommands()
	c.out.Array(len(named))
	for _, e := range named {
		if e == nil {
			c.out.Null()
		} else {
			writeInfo(&c.out, e)
		}
	}
	return nil
}

func writeInfo(w *resp.Writer, e *entry) {
	w.Array(10)
	w.String(e.Name)
	w.Int(e.Arity)
	flags := e.Flags.Names()
	if slices.ContainsFunc(e.Keys, command.KeySpec.Movable) {
		flags = append(flags, "movablekeys")
	}
	writeNames(w, "", flags)

	// The old description of keys has one range, and knows only those at fixed places.
	var first, last, step int
	for _, k := range e.Keys {
		if k.Movable() {
			break
		}
		if first == 0 {
			first, step = k.First, max(k.Step, 1)
		}
		if last = k.Last; last >= 0 {
			last += k.First
		}
	}
	w.Int(first)
	w.Int(last)
	w.Int(step)

	writeNames(w, "@", e.Flags.Categories(e.Category))
	w.Set(0) // tips, which are for cluster clients
	w.Set(len(e.Keys))
	for _, k := range e.Keys {
		writeKeySpec(w, k)
	}
	w.Set(len(e.Subcommands))
	for _, sub := range e.Subcommands {
		writeInfo(w, sub)
	}
}

func writeKeySpec(w *resp.Writer, k command.KeySpec) {
	method := func(name, kind string, fields ...any) {
		w.String(name)
		w.Map(2)
		w.String("type")
		w.String(kind)
		w.String("spec")
		w.Map(len(fields) / 2)
		for _, field := range fields {
			if n, ok := field.(int); ok {
				w.Int(n)
			} else {
				w.String(field.(string))
			}
		}
	}
	w.Map(3)
	w.String("flags")
	writeNames(w, "", k.FlagNames())
	if k.First == 0 {
		method("begin_search", "unknown")
		method("find_keys", "unknown")
		return
	}
	if k.Keyword == "" {
		method("begin_search", "index", "index", k.First)
	} else {
		method("begin_search", "keyword", "keyword", k.Keyword, "startfrom", k.First)
	}
	switch step := max(k.Step, 1); {
	case k.Counted:
		method("find_keys", "keynum", "keynumidx", 0, "firstkey", 1, "keystep", step)
	case k.Half:
		method("find_keys", "range", "lastkey", -1, "keystep", step, "limit", 2)
	default:
		method("find_keys", "range", "lastkey", k.Last, "keystep", step, "limit", 0)
	}
}

func (c *client) commandList() error {
	var wanted func(*entry) bool
	switch args := c.call.Args[2:]; {
	case len(args) == 0:
		wanted = func(*entry) bool { return true }
	case len(args) != 3 || !command.Is(args[0], "FILTERBY"):
		return command.ErrSyntax
	case command.Is(args[1], "MODULE"):
		wanted = func(*entry) bool { return false }
	case command.Is(args[1], "ACLCAT"):
		wanted = func(e *entry) bool {
			return slices.Contains(e.Flags.Categories(e.Category), strings.ToLower(string(args[2])))
		}
	case command.Is(args[1], "PATTERN"):
		wanted = func(e *entry) bool { return glob.Match(bytes.ToLower(args[2]), e.Name) }
	default:
		return command.ErrSyntax
	}
	var names []string
	for _, e := range c.server.commands.All {
		if wanted(e) {
			names = append(names, e.Name)
		}
	}
	c.out.Strings(names...)
	return nil
}

func (c *client) commandGetKeys(withFlags bool) error {
	words := c.call.Args[2:]
	e, err := c.server.commands.Resolve(words)
	switch {
	case e == nil:
		return command.Error("ERR Invalid command specified")
	case len(e.Keys) == 0 || e.Keys[0].Flags&command.NotKey != 0:
		return command.Error("ERR The command has no key arguments")
	case err != nil:
		return command.Error("ERR Invalid number of arguments specified for command")
	}
	start, count := c.out.Mark(), 0
	for _, spec := range e.Keys {
		keys, ok := spec.Find(words)
		if !ok {
			count = 0
			break
		}
		flags := spec.FlagsFor(words) &^ command.Incomplete
		for _, key := range keys {
			if withFlags {
				c.out.Array(2)
				c.out.Bulk(key)
				writeNames(&c.out, "", flags.Names())
			} else {
				c.out.Bulk(key)
			}
		}
		count += len(keys)
	}
	if count == 0 && !e.Flags.Has(command.Scripted) { // a script need not have any
		return command.Error("ERR Invalid arguments specified for command")
	}
	c.out.EndArray(start, count)
	return nil
}
