// Package hyperloglog estimates how many different elements it has seen, in a string of at most 12 KB.
// The strings and the estimates are Redis's to the byte, so either server can go on with the other's.
package hyperloglog

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const writes = cmd.Write | cmd.DenyOOM

// Commands are the HyperLogLog commands.
var Commands = keyspace.Family{Group: "hyperloglog", Category: "hyperloglog", Commands: []keyspace.Command{
	{
		Name: "pfadd", Syntax: "key [element ...]", Summary: "Counts elements in a HyperLogLog.",
		Arity: -2, Flags: writes | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Insert), Run: pfAdd,
	},
	{
		Name: "pfcount", Syntax: "key [key ...]", Summary: "Estimates how many different elements some HyperLogLogs have seen.",
		Arity: -2, Flags: cmd.ReadOnly | cmd.Pausable, Keys: cmd.AllKeys(cmd.RW | cmd.Access), Run: pfCount,
	},
	{
		Name: "pfmerge", Syntax: "destkey [sourcekey ...]", Summary: "Adds to a HyperLogLog all that others have seen.",
		Arity: -2, Flags: writes, Run: pfMerge,
		Keys: []cmd.KeySpec{{Flags: cmd.RW | cmd.Access | cmd.Insert, First: 1}, {Flags: cmd.RO | cmd.Access, First: 2, Last: -1}},
	},
}}
