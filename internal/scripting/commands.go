package scripting

import cmd "example.org/broker/internal/command"

const (
	runs     = cmd.Scripted | cmd.NoScript | cmd.Stale | cmd.SkipMonitor | cmd.NoMandatoryKeys
	installs = cmd.Write | cmd.DenyOOM | cmd.NoScript

	keysAndArgs = " numkeys [key [key ...]] [arg [arg ...]]"
)

var (
	anyUse  = []cmd.KeySpec{{Flags: cmd.RW | cmd.Access | cmd.Update, First: 2, Counted: true}}
	readUse = []cmd.KeySpec{{Flags: cmd.RO | cmd.Access, First: 2, Counted: true}}
)

// Commands are the commands for scripts and functions.
var Commands = cmd.Family[*Call]{Group: "scripting", Category: "scripting", Commands: []cmd.Def[*Call]{
	{
		Name: "eval", Syntax: "script" + keysAndArgs, Summary: "Runs a Lua script with nothing in between, and stores all of its writes or none.",
		Arity: -3, Flags: runs, Keys: anyUse, Run: func(c *Call) error { return eval(c, false) },
	},
	{
		Name: "eval_ro", Syntax: "script" + keysAndArgs, Summary: "Runs a script that may not write.",
		Arity: -3, Flags: runs | cmd.ReadOnly, Keys: readUse, Run: func(c *Call) error { return eval(c, true) },
	},
	{
		Name: "evalsha", Syntax: "sha1" + keysAndArgs, Summary: "Runs a cached script, by the SHA-1 of its text.",
		Arity: -3, Flags: runs, Keys: anyUse, Run: func(c *Call) error { return evalSHA(c, false) },
	},
	{
		Name: "evalsha_ro", Syntax: "sha1" + keysAndArgs, Summary: "Runs a cached script that may not write.",
		Arity: -3, Flags: runs | cmd.ReadOnly, Keys: readUse, Run: func(c *Call) error { return evalSHA(c, true) },
	},
	{Name: "script", Summary: "Manages the cache of scripts, which a restart empties.", Arity: -2},
	{
		Name: "script|load", Syntax: "script", Summary: "Caches a script without running it, and tells its SHA-1.",
		Arity: 3, Flags: cmd.NoScript | cmd.Stale, Run: scriptLoad,
	},
	{
		Name: "script|exists", Syntax: "sha1 [sha1 ...]", Summary: "Tells which scripts are cached.",
		Arity: -3, Flags: cmd.NoScript, Run: scriptExists,
	},
	{Name: "script|flush", Syntax: "[ASYNC | SYNC]", Summary: "Empties the cache.", Arity: -2, Flags: cmd.NoScript, Run: scriptFlush},
	{
		Name: "script|kill", Summary: "Ends a busy script, unless it has written.",
		Arity: 2, Flags: cmd.NoScript | cmd.AllowBusy, Run: func(c *Call) error { return kill(c, false) },
	},
	{Name: "script|debug", Syntax: "NO", Summary: "Does nothing: there is no debugger.", Arity: 3, Flags: cmd.NoScript, Run: scriptDebug},

	{
		Name: "fcall", Syntax: "function" + keysAndArgs, Summary: "Runs a function of a library, as EVAL runs a script.",
		Arity: -3, Flags: runs, Keys: anyUse, Run: func(c *Call) error { return fcall(c, false) },
	},
	{
		Name: "fcall_ro", Syntax: "function" + keysAndArgs, Summary: "Runs a function that has the flag no-writes.",
		Arity: -3, Flags: runs | cmd.ReadOnly, Keys: readUse, Run: func(c *Call) error { return fcall(c, true) },
	},
	{Name: "function", Summary: "Manages libraries of functions, which are as durable as keys.", Arity: -2},
	{
		Name: "function|load", Syntax: "[REPLACE] code", Summary: "Adds a library, and tells its name.",
		Arity: -3, Flags: installs, Run: functionLoad,
	},
	{
		Name: "function|delete", Syntax: "library", Summary: "Removes a library.",
		Arity: 3, Flags: cmd.Write | cmd.NoScript, Run: functionDelete,
	},
	{
		Name: "function|flush", Syntax: "[ASYNC | SYNC]", Summary: "Removes all libraries.",
		Arity: -2, Flags: cmd.Write | cmd.NoScript, Run: functionFlush,
	},
	{
		Name: "function|list", Syntax: "[LIBRARYNAME pattern] [WITHCODE]", Summary: "Lists libraries and their functions.",
		Arity: -2, Flags: cmd.NoScript, Run: functionList,
	},
	{Name: "function|dump", Summary: "Serializes all libraries, in Redis's format.", Arity: 2, Flags: cmd.NoScript, Run: functionDump},
	{
		Name: "function|restore", Syntax: "payload [FLUSH | APPEND | REPLACE]", Summary: "Adds the libraries of a dump: all of them, or none.",
		Arity: -3, Flags: installs, Run: functionRestore,
	},
	{
		Name: "function|stats", Summary: "Describes the function that is running, and counts the libraries.",
		Arity: 2, Flags: cmd.NoScript | cmd.AllowBusy, Run: functionStats,
	},
	{
		Name: "function|kill", Summary: "Ends a busy function, unless it has written.",
		Arity: 2, Flags: cmd.NoScript | cmd.AllowBusy, Run: func(c *Call) error { return kill(c, true) },
	},
}}
