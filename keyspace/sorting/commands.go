// Package sorting has SORT, which reads lists, sets and sorted sets, and looks into strings and hashes.
package sorting

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const syntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"

var (
	sourceKey = cmd.KeySpec{Flags: cmd.RO | cmd.Access, First: 1}
	// Which keys the patterns name depends on the data.
	patternKeys    = cmd.KeySpec{Flags: cmd.RO | cmd.Access}
	destinationKey = cmd.KeySpec{Flags: cmd.OW | cmd.Update, Search: findDestination}
)

// Commands are the sorting commands.
var Commands = keyspace.Family{Group: "generic", Category: "set sortedset list", Commands: []keyspace.Command{
	{
		Name: "sort", Syntax: syntax + " [STORE destination]", Summary: "Sorts the elements of a list, set or sorted set, and returns or stores them.",
		Arity: -2, Flags: cmd.Write | cmd.DenyOOM | cmd.Dangerous, Keys: []cmd.KeySpec{sourceKey, patternKeys, destinationKey},
		Run: func(c *keyspace.Call) error { return sort(c, true) },
	},
	{
		Name: "sort_ro", Syntax: syntax, Summary: "The same as SORT, but it cannot store.",
		Arity: -2, Flags: cmd.ReadOnly | cmd.Dangerous, Keys: []cmd.KeySpec{sourceKey, patternKeys},
		Run: func(c *keyspace.Call) error { return sort(c, false) },
	},
}}
