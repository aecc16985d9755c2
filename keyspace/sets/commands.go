package sets

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	grows = cmd.Write | cmd.DenyOOM
	reads = cmd.RO | cmd.Access
	takes = cmd.RW | cmd.Access | cmd.Delete
	adds  = cmd.RW | cmd.Insert

	membersSyntax = "key member [member ...]"
	keysSyntax    = "key [key ...]"
	storeSyntax   = "destination " + keysSyntax
)

var storeKeys = []cmd.KeySpec{{Flags: cmd.OW | cmd.Update, First: 1}, {Flags: reads, First: 2, Last: -1}}

var allMembers, movedMember = cmd.Members{First: 2, Step: 1}, cmd.Members{First: 3, Step: 1}

// Commands are the set commands.
var Commands = keyspace.Family{Group: "set", Category: "set", Commands: []keyspace.Command{
	{
		Name: "sadd", Syntax: membersSyntax, Summary: "Adds members, and counts the new ones.",
		Arity: -3, Flags: grows | cmd.Fast, Keys: cmd.Key(adds), Members: allMembers, Run: sadd,
	},
	{
		Name: "srem", Syntax: membersSyntax, Summary: "Deletes members.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Delete), Members: allMembers, Run: srem,
	},
	{
		Name: "smove", Syntax: "source destination member", Summary: "Moves a member from one set to another, in one step.",
		Arity: 4, Flags: cmd.Write | cmd.Fast, Keys: cmd.KeyPair(takes, adds), Members: movedMember, Run: smove,
	},
	{
		Name: "spop", Syntax: "key [count]", Summary: "Takes members at random.",
		Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(takes), Run: spop,
	},
	{
		Name: "scard", Syntax: "key", Summary: "Counts the members.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Run: scard,
	},
	{
		Name: "sismember", Syntax: "key member", Summary: "Tells whether something is a member.",
		Arity: 3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Members: allMembers, Run: sismember,
	},
	{
		Name: "smismember", Syntax: membersSyntax, Summary: "SISMEMBER for several at once.",
		Arity: -3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: allMembers, Run: smismember,
	},
	{
		Name: "smembers", Syntax: "key", Summary: "Lists the members.",
		Arity: 2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: smembers,
	},
	{
		Name: "srandmember", Syntax: "key [count]", Summary: "Picks members at random; a negative count allows repeats.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: srandmember,
	},
	{
		Name: "sscan", Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Walks through the members, a few at a time.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: sscan,
	},
	{
		Name: "sinter", Syntax: keysSyntax, Summary: "Lists the members that are in all of the sets.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.AllKeys(reads), Run: intersection.list,
	},
	{
		Name: "sintercard", Syntax: "numkeys " + keysSyntax + " [LIMIT limit]", Summary: "Counts the members that are in all of the sets.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: []cmd.KeySpec{{Flags: reads, First: 1, Counted: true}}, Run: sintercard,
	},
	{
		Name: "sunion", Syntax: keysSyntax, Summary: "Lists the members that are in any of the sets.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.AllKeys(reads), Run: sunion,
	},
	{
		Name: "sdiff", Syntax: keysSyntax, Summary: "Lists the members that are in the first set only.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.AllKeys(reads), Run: difference.list,
	},
	{
		Name: "sinterstore", Syntax: storeSyntax, Summary: "Stores what SINTER finds.",
		Arity: -3, Flags: grows, Keys: storeKeys, Run: intersection.store("sinterstore"),
	},
	{
		Name: "sunionstore", Syntax: storeSyntax, Summary: "Stores what SUNION finds.",
		Arity: -3, Flags: grows, Keys: storeKeys, Run: union.store("sunionstore"),
	},
	{
		Name: "sdiffstore", Syntax: storeSyntax, Summary: "Stores what SDIFF finds.",
		Arity: -3, Flags: grows, Keys: storeKeys, Run: difference.store("sdiffstore"),
	},
}}
