package rdb

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const migrates = cmd.RW | cmd.Access | cmd.Delete

// Commands are those that move values between servers.
var Commands = keyspace.Family{Group: "generic", Category: "keyspace", Commands: []keyspace.Command{
	{
		Name: "dump", Syntax: "key", Summary: "Serializes a value, for RESTORE here or in Redis.",
		Arity: 2, Flags: cmd.ReadOnly, Keys: cmd.Key(cmd.RO | cmd.Access), Run: dump,
	},
	{
		Name: "restore", Syntax: "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
		Summary: "Creates a key from what DUMP returned, here or in Redis.",
		Arity:   -4, Flags: cmd.Write | cmd.DenyOOM | cmd.Dangerous, Keys: cmd.Key(cmd.OW | cmd.Update), Run: restore,
	},
	{
		Name: "migrate", Summary: "Moves keys to another server. This one serves nobody else meanwhile.",
		Syntax: `host port <key | ""> destination-db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] [KEYS key [key ...]]`,
		Arity:  -6, Flags: cmd.Write | cmd.Dangerous, Run: migrate,
		Keys: []cmd.KeySpec{
			{Flags: migrates, First: 3, Search: migratedKey},
			{Flags: migrates | cmd.Incomplete, First: -2, Keyword: "KEYS", Last: -1, Search: listedKeys},
		},
	},
}}
