package strings

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	reads       = cmd.ReadOnly
	readsFast   = cmd.ReadOnly | cmd.Fast
	writes      = cmd.Write | cmd.DenyOOM
	writesFast  = writes | cmd.Fast
	removesFast = cmd.Write | cmd.Fast

	comparisons = "IFEQ value | IFNE value | IFDEQ digest | IFDNE digest"
	deadlines   = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"
)

var (
	readKey        = cmd.Key(cmd.RO | cmd.Access)
	updatedKey     = cmd.Key(cmd.RW | cmd.Access | cmd.Update)
	overwrittenKey = cmd.Key(cmd.OW | cmd.Update)
)

func everyOtherKey(flags cmd.KeyFlags) []cmd.KeySpec {
	return []cmd.KeySpec{{Flags: flags, First: 1, Last: -1, Step: 2}}
}

func setKeyFlags(words [][]byte) cmd.KeyFlags {
	var o options
	switch err := o.parse(words[3:], acceptedBySet); {
	case err != nil || o.get:
		return cmd.RW | cmd.Access | cmd.Update
	case o.comparison.test != nil:
		return cmd.RW | cmd.Update
	}
	return cmd.OW | cmd.Update
}

func delExKeyFlags(words [][]byte) cmd.KeyFlags {
	if len(words) > 2 {
		return cmd.RW | cmd.Delete
	}
	return cmd.RM | cmd.Delete
}

// Commands are the string commands.
var Commands = keyspace.Family{Group: "string", Category: "string", Commands: []keyspace.Command{
	{
		Name: "get", Syntax: "key", Summary: "Reads a string.",
		Arity: 2, Flags: readsFast, Keys: readKey, Run: get,
	},
	{
		Name: "mget", Syntax: "key [key ...]", Summary: "Reads several strings.",
		Arity: -2, Flags: readsFast, Keys: cmd.AllKeys(cmd.RO | cmd.Access), Run: mGet,
	},
	{
		Name: "getex", Syntax: "key [" + deadlines + " | PERSIST]",
		Summary: "Reads a string, and sets or removes its deadline.",
		Arity:   -2, Flags: removesFast, Keys: updatedKey, Run: getEx,
	},
	{
		Name: "getdel", Syntax: "key", Summary: "Reads a string and deletes it.",
		Arity: 2, Flags: removesFast, Keys: cmd.Key(cmd.RW | cmd.Access | cmd.Delete), Run: getDel,
	},
	{
		Name: "set", Syntax: "key value [NX | XX | " + comparisons + "] [GET] [" + deadlines + " | KEEPTTL]",
		Summary: "Writes a string, in place of a value of any type.",
		Arity:   -3, Flags: writes, Keys: []cmd.KeySpec{{Flags: cmd.RW | cmd.Access | cmd.Update, First: 1, Narrow: setKeyFlags}}, Run: set,
	},
	{
		Name: "setnx", Syntax: "key value", Summary: "Writes a string if the key is missing.",
		Arity: 3, Flags: writesFast, Keys: cmd.Key(cmd.OW | cmd.Insert), Run: mSetNX,
	},
	{
		Name: "setex", Syntax: "key seconds value", Summary: "Writes a string that expires after some seconds.",
		Arity: 4, Flags: writes, Keys: overwrittenKey, Run: setEx,
	},
	{
		Name: "psetex", Syntax: "key milliseconds value",
		Summary: "Writes a string that expires after some milliseconds.",
		Arity:   4, Flags: writes, Keys: overwrittenKey, Run: pSetEx,
	},
	{
		Name: "getset", Syntax: "key value", Summary: "Writes a string and returns the previous one.",
		Arity: 3, Flags: writesFast, Keys: updatedKey, Run: getSet,
	},
	{
		Name: "mset", Syntax: "key value [key value ...]", Summary: "Writes several strings.",
		Arity: -3, Flags: writes, Keys: everyOtherKey(cmd.OW | cmd.Update), Run: mSet,
	},
	{
		Name: "msetnx", Syntax: "key value [key value ...]",
		Summary: "Writes several strings if all their keys are missing.",
		Arity:   -3, Flags: writes, Keys: everyOtherKey(cmd.OW | cmd.Insert), Run: mSetNX,
	},
	{
		Name: "msetex", Syntax: "numkeys key value [key value ...] [NX | XX] [" + deadlines + " | KEEPTTL]",
		Summary: "Writes several strings with one deadline, all of them or none.",
		Arity:   -4, Flags: writes, Keys: []cmd.KeySpec{{Flags: cmd.OW | cmd.Update, First: 1, Counted: true, Step: 2}}, Run: mSetEx,
	},
	{
		Name: "delex", Syntax: "key [" + comparisons + "]",
		Summary: "Deletes a key if its string passes a comparison.",
		Arity:   -2, Flags: removesFast, Keys: []cmd.KeySpec{{Flags: cmd.RW | cmd.Delete, First: 1, Narrow: delExKeyFlags}}, Run: delEx,
	},
	{
		Name: "digest", Syntax: "key", Summary: "Returns a string's XXH3 hash, for IFDEQ and IFDNE.",
		Arity: 2, Flags: readsFast, Keys: readKey, Run: digest,
	},
	{
		Name: "strlen", Syntax: "key", Summary: "Returns a string's length.",
		Arity: 2, Flags: readsFast, Keys: cmd.Key(cmd.RO), Run: strLen,
	},
	{
		Name: "getrange", Syntax: "key start end", Summary: "Reads a part of a string.",
		Arity: 4, Flags: reads, Keys: readKey, Run: getRange,
	},
	{
		Name: "substr", Syntax: "key start end", Summary: "Reads a part of a string, as GETRANGE does.",
		Arity: 4, Flags: reads, Keys: readKey, Run: getRange,
	},
	{
		Name: "setrange", Syntax: "key offset value",
		Summary: "Overwrites a part of a string, filling any gap with zeros.",
		Arity:   4, Flags: writes, Keys: cmd.Key(cmd.RW | cmd.Update), Run: setRange,
	},
	{
		Name: "append", Syntax: "key value", Summary: "Adds to the end of a string.",
		Arity: 3, Flags: writesFast, Keys: cmd.Key(cmd.RW | cmd.Insert), Run: appendTo,
	},
	{
		Name: "lcs", Syntax: "key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]",
		Summary: "Finds a longest common subsequence of two strings.",
		Arity:   -3, Flags: reads, Keys: []cmd.KeySpec{{Flags: cmd.RO | cmd.Access, First: 1, Last: 1}}, Run: lcs,
	},
	{
		Name: "incr", Syntax: "key", Summary: "Adds one to a counter.",
		Arity: 2, Flags: writesFast, Keys: updatedKey, Run: incr,
	},
	{
		Name: "decr", Syntax: "key", Summary: "Subtracts one from a counter.",
		Arity: 2, Flags: writesFast, Keys: updatedKey, Run: decr,
	},
	{
		Name: "incrby", Syntax: "key increment", Summary: "Adds to a counter.",
		Arity: 3, Flags: writesFast, Keys: updatedKey, Run: incrBy,
	},
	{
		Name: "decrby", Syntax: "key decrement", Summary: "Subtracts from a counter.",
		Arity: 3, Flags: writesFast, Keys: updatedKey, Run: decrBy,
	},
	{
		Name: "incrbyfloat", Syntax: "key increment", Summary: "Adds to a floating-point counter.",
		Arity: 3, Flags: writesFast, Keys: updatedKey, Run: incrByFloat,
	},
	{
		Name: "increx", Syntax: "key [BYFLOAT float | BYINT integer] [SATURATE] [LBOUND lowerbound] [UBOUND upperbound] " +
			"[" + deadlines + " | PERSIST] [ENX]",
		Summary: "Adds to a counter within bounds, and sets or removes its deadline.",
		Arity:   -2, Flags: writesFast, Keys: updatedKey, Run: incrEx,
	},
}}
