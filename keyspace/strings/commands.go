package strings

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const counts = cmd.Write | cmd.DenyOOM | cmd.Fast

var updatedKey = cmd.Key(cmd.RW | cmd.Access | cmd.Update)

// Commands are the string commands.
var Commands = keyspace.Family{Group: "string", Category: "string", Commands: []keyspace.Command{
	{
		Name: "get", Syntax: "key", Summary: "Reads a string.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO | cmd.Access), Run: get,
	},
	{
		Name: "set",
		Syntax: "key value [NX | XX | IFEQ value | IFNE value | IFDEQ digest | IFDNE digest] [GET] " +
			"[EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]",
		Summary: "Writes a string, in place of a value of any type.",
		Arity:   -3, Flags: cmd.Write | cmd.DenyOOM, Keys: updatedKey, Run: set,
	},
	{
		Name: "incr", Syntax: "key", Summary: "Adds one to a counter.",
		Arity: 2, Flags: counts, Keys: updatedKey, Run: incr,
	},
	{
		Name: "decr", Syntax: "key", Summary: "Subtracts one from a counter.",
		Arity: 2, Flags: counts, Keys: updatedKey, Run: decr,
	},
	{
		Name: "incrby", Syntax: "key increment", Summary: "Adds to a counter.",
		Arity: 3, Flags: counts, Keys: updatedKey, Run: incrBy,
	},
	{
		Name: "decrby", Syntax: "key decrement", Summary: "Subtracts from a counter.",
		Arity: 3, Flags: counts, Keys: updatedKey, Run: decrBy,
	},
}}
