// Package bloom has scalable Bloom filters, with the commands of the RedisBloom module. Their sizes, hash
// functions and dump format follow that module's too.
package bloom

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

// Type describes the values to the keyspace.
var Type = flat.NewType(keyspace.Bloom, "MBbloom--", func(flat.Value) string { return "raw" })

const (
	reads  = cmd.ReadOnly | cmd.Fast
	writes = cmd.Write | cmd.DenyOOM
)

var (
	readKey    = cmd.Key(cmd.RO | cmd.Access)
	updatedKey = cmd.Key(cmd.RW | cmd.Access | cmd.Update)
)

// Commands are the Bloom filter commands.
var Commands = keyspace.Family{Group: "bf", Category: "bloom", Commands: []keyspace.Command{
	{
		Name: "bf.reserve", Syntax: "key error-rate capacity [EXPANSION expansion] [NONSCALING]",
		Summary: "Creates an empty Bloom filter.",
		Arity:   -4, Flags: writes | cmd.Fast, Keys: updatedKey, Run: reserve,
	},
	{
		Name: "bf.add", Syntax: "key item", Summary: "Adds an item to a Bloom filter, and says whether it is new.",
		Arity: 3, Flags: writes, Keys: updatedKey, Run: add,
	},
	{
		Name: "bf.madd", Syntax: "key item [item ...]", Summary: "Adds several items to a Bloom filter.",
		Arity: -3, Flags: writes, Keys: updatedKey, Run: mAdd,
	},
	{
		Name:    "bf.insert",
		Syntax:  "key [CAPACITY capacity] [ERROR error-rate] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]",
		Summary: "Adds several items to a Bloom filter, and says how to create it if it is missing.",
		Arity:   -4, Flags: writes, Keys: updatedKey, Run: insert,
	},
	{
		Name: "bf.exists", Syntax: "key item", Summary: "Says whether an item may have been added to a Bloom filter.",
		Arity: 3, Flags: reads, Keys: readKey, Run: exists,
	},
	{
		Name: "bf.mexists", Syntax: "key item [item ...]", Summary: "Says of several items whether they may have been added.",
		Arity: -3, Flags: reads, Keys: readKey, Run: mExists,
	},
	{
		Name: "bf.card", Syntax: "key", Summary: "Counts the items that a Bloom filter took as new.",
		Arity: 2, Flags: reads, Keys: readKey, Run: card,
	},
	{
		Name: "bf.info", Syntax: "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]", Summary: "Describes a Bloom filter.",
		Arity: -2, Flags: reads, Keys: readKey, Run: info,
	},
	{
		Name: "bf.debug", Syntax: "key", Summary: "Describes each layer of a Bloom filter.",
		Arity: 2, Flags: reads, Keys: readKey, Run: debug,
	},
	{
		Name: "bf.scandump", Syntax: "key iterator", Summary: "Reads the next piece of a Bloom filter, for BF.LOADCHUNK.",
		Arity: 3, Flags: reads, Keys: readKey, Run: scanDump,
	},
	{
		Name: "bf.loadchunk", Syntax: "key iterator data", Summary: "Restores a piece of a Bloom filter that BF.SCANDUMP gave.",
		Arity: 4, Flags: writes, Keys: updatedKey, Run: loadChunk,
	},
}}
