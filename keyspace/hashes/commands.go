package hashes

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	grows   = cmd.Write | cmd.DenyOOM
	reads   = cmd.RO | cmd.Access
	updates = cmd.RW | cmd.Update

	pairsSyntax  = "field value [field value ...]"
	fieldsSyntax = "FIELDS numfields field [field ...]"
	expireSyntax = " [NX | XX | GT | LT] " + fieldsSyntax
	timesSyntax  = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"
)

var (
	plainFields   = cmd.Members{First: 2, Step: 1}
	plainPairs    = cmd.Members{First: 2, Step: 2, Followed: 1}
	countedFields = cmd.Members{First: 4, Step: 1}
	timedFields   = cmd.Members{First: 5, Step: 1}
	timedPairs    = cmd.Members{First: 4, Step: 2, Followed: 1}
)

// Commands are the hash commands.
var Commands = keyspace.Family{Group: "hash", Category: "hash", Commands: []keyspace.Command{
	{
		Name: "hset", Syntax: "key " + pairsSyntax, Summary: "Sets fields, which lose their deadlines, and counts the new ones.",
		Arity: -4, Flags: grows | cmd.Fast, Keys: cmd.Key(updates), Members: plainPairs, Run: hset,
	},
	{
		Name: "hmset", Syntax: "key " + pairsSyntax, Summary: "HSET that answers OK.",
		Arity: -4, Flags: grows | cmd.Fast, Keys: cmd.Key(updates), Members: plainPairs, Run: hmset,
	},
	{
		Name: "hsetnx", Syntax: "key field value", Summary: "Sets a field that is not there yet.",
		Arity: 4, Flags: grows | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Insert), Members: plainPairs, Run: hsetnx,
	},
	{
		Name: "hsetex", Syntax: "key [FNX | FXX] [" + timesSyntax + " | KEEPTTL] FIELDS numfields " + pairsSyntax, Summary: "Sets fields with a deadline, on request only if none or all of them are there.",
		Arity: -6, Flags: grows | cmd.Fast, Keys: cmd.Key(updates), Members: timedPairs, Run: hsetex,
	},
	{
		Name: "hincrby", Syntax: "key field increment", Summary: "Adds an integer to a field's value.",
		Arity: 4, Flags: grows | cmd.Fast, Keys: cmd.Key(updates | cmd.Access), Members: plainPairs, Run: hincrby,
	},
	{
		Name: "hincrbyfloat", Syntax: "key field increment", Summary: "Adds a number to a field's value.",
		Arity: 4, Flags: grows | cmd.Fast, Keys: cmd.Key(updates | cmd.Access), Members: plainPairs, Run: hincrbyfloat,
	},
	{
		Name: "hdel", Syntax: "key field [field ...]", Summary: "Deletes fields.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Delete), Members: plainFields, Run: hdel,
	},
	{
		Name: "hgetdel", Syntax: "key " + fieldsSyntax, Summary: "Reads fields and deletes them.",
		Arity: -5, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Access | cmd.Delete), Members: countedFields, Run: hgetdel,
	},
	{
		Name: "hgetex", Syntax: "key [" + timesSyntax + " | PERSIST] " + fieldsSyntax, Summary: "Reads fields and changes their deadlines.",
		Arity: -5, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates | cmd.Access), Members: timedFields, Run: hgetex,
	},
	{
		Name: "hget", Syntax: "key field", Summary: "Reads a field's value.",
		Arity: 3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: plainFields, Run: hget,
	},
	{
		Name: "hmget", Syntax: "key field [field ...]", Summary: "Reads the values of several fields.",
		Arity: -3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: plainFields, Run: hmget,
	},
	{
		Name: "hexists", Syntax: "key field", Summary: "Tells whether a field is there.",
		Arity: 3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Members: plainFields, Run: hexists,
	},
	{
		Name: "hstrlen", Syntax: "key field", Summary: "Counts the bytes of a field's value.",
		Arity: 3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Members: plainFields, Run: hstrlen,
	},
	{
		Name: "hlen", Syntax: "key", Summary: "Counts the fields.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Run: hlen,
	},
	{
		Name: "hgetall", Syntax: "key", Summary: "Reads every field with its value.",
		Arity: 2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: namesAndValues.list,
	},
	{
		Name: "hkeys", Syntax: "key", Summary: "Lists the names of the fields.",
		Arity: 2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: onlyNames.list,
	},
	{
		Name: "hvals", Syntax: "key", Summary: "Lists the values of the fields.",
		Arity: 2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: onlyValues.list,
	},
	{
		Name: "hrandfield", Syntax: "key [count [WITHVALUES]]", Summary: "Picks fields at random; a negative count allows repeats.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: hrandfield,
	},
	{
		Name: "hscan", Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Summary: "Walks through the fields, a few at a time.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: hscan,
	},
	{
		Name: "hexpire", Syntax: "key seconds" + expireSyntax, Summary: "Has fields expire after some seconds.",
		Arity: -6, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Members: timedFields, Run: hexpire(keyspace.EX),
	},
	{
		Name: "hpexpire", Syntax: "key milliseconds" + expireSyntax, Summary: "Has fields expire after some milliseconds.",
		Arity: -6, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Members: timedFields, Run: hexpire(keyspace.PX),
	},
	{
		Name: "hexpireat", Syntax: "key unix-time-seconds" + expireSyntax, Summary: "Has fields expire at a Unix time in seconds.",
		Arity: -6, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Members: timedFields, Run: hexpire(keyspace.EXAT),
	},
	{
		Name: "hpexpireat", Syntax: "key unix-time-milliseconds" + expireSyntax, Summary: "Has fields expire at a Unix time in milliseconds.",
		Arity: -6, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Members: timedFields, Run: hexpire(keyspace.PXAT),
	},
	{
		Name: "hpersist", Syntax: "key " + fieldsSyntax, Summary: "Takes away the deadlines of fields.",
		Arity: -5, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Members: countedFields, Run: hpersist,
	},
	{
		Name: "httl", Syntax: "key " + fieldsSyntax, Summary: "Tells how many seconds fields have left.",
		Arity: -5, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: countedFields, Run: httl(keyspace.EX),
	},
	{
		Name: "hpttl", Syntax: "key " + fieldsSyntax, Summary: "Tells how many milliseconds fields have left.",
		Arity: -5, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: countedFields, Run: httl(keyspace.PX),
	},
	{
		Name: "hexpiretime", Syntax: "key " + fieldsSyntax, Summary: "Tells the deadlines of fields in Unix seconds.",
		Arity: -5, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: countedFields, Run: httl(keyspace.EXAT),
	},
	{
		Name: "hpexpiretime", Syntax: "key " + fieldsSyntax, Summary: "Tells the deadlines of fields in Unix milliseconds.",
		Arity: -5, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: countedFields, Run: httl(keyspace.PXAT),
	},
}}
