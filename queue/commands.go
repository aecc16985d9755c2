package queue

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	grows = cmd.Write | cmd.DenyOOM
	takes = cmd.RW | cmd.Access | cmd.Delete
	adds  = cmd.RW | cmd.Insert

	listsAndStreams = "list stream"

	pushSyntax     = "key element [element ...]"
	moveSyntax     = "source destination <LEFT | RIGHT> <LEFT | RIGHT>"
	multiPopSyntax = "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]"
)

var keysBeforeTimeout = []cmd.KeySpec{{Flags: takes, First: 1, Last: -2}}

// Commands are the list commands.
var Commands = keyspace.Family{Group: "list", Category: "list", Commands: []keyspace.Command{
	{
		Name: "lpush", Syntax: pushSyntax, Summary: "Adds elements on the left.",
		Arity: -3, Flags: grows | cmd.Fast, Keys: cmd.Key(adds), Run: left.push,
	},
	{
		Name: "rpush", Syntax: pushSyntax, Summary: "Adds elements on the right.",
		Arity: -3, Flags: grows | cmd.Fast, Keys: cmd.Key(adds), Run: right.push,
	},
	{
		Name: "lpushx", Syntax: pushSyntax, Summary: "Adds elements on the left of a list that exists.",
		Arity: -3, Flags: grows | cmd.Fast, Keys: cmd.Key(adds), Run: left.pushIfExists,
	},
	{
		Name: "rpushx", Syntax: pushSyntax, Summary: "Adds elements on the right of a list that exists.",
		Arity: -3, Flags: grows | cmd.Fast, Keys: cmd.Key(adds), Run: right.pushIfExists,
	},
	{
		Name: "lpop", Syntax: "key [count]", Summary: "Takes elements from the left.",
		Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(takes), Run: left.pop,
	},
	{
		Name: "rpop", Syntax: "key [count]", Summary: "Takes elements from the right.",
		Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(takes), Run: right.pop,
	},
	{
		Name: "blpop", Syntax: "key [key ...] timeout", Summary: "Takes the leftmost element of the first list that has one, or waits for it.",
		Arity: -3, Flags: cmd.Write | cmd.Blocking, Keys: keysBeforeTimeout, Run: left.blockingPop,
	},
	{
		Name: "brpop", Syntax: "key [key ...] timeout", Summary: "Takes the rightmost element of the first list that has one, or waits for it.",
		Arity: -3, Flags: cmd.Write | cmd.Blocking, Keys: keysBeforeTimeout, Run: right.blockingPop,
	},
	{
		Name: "lmpop", Syntax: multiPopSyntax, Summary: "Takes elements from the first list that has any.",
		Arity: -4, Flags: cmd.Write, Keys: []cmd.KeySpec{{Flags: takes, First: 1, Counted: true}}, Run: multiPop.Pop,
	},
	{
		Name: "blmpop", Syntax: "timeout " + multiPopSyntax, Summary: "LMPOP that waits for an element.",
		Arity: -5, Flags: cmd.Write | cmd.Blocking, Keys: []cmd.KeySpec{{Flags: takes, First: 2, Counted: true}}, Run: multiPop.BlockingPop,
	},
	{
		Name: "lmove", Syntax: moveSyntax, Summary: "Moves an element from one list's end to another's, in one step.",
		Arity: 5, Flags: grows, Keys: cmd.KeyPair(takes, adds), Run: lmove,
	},
	{
		Name: "blmove", Syntax: moveSyntax + " timeout", Summary: "LMOVE that waits for an element.",
		Arity: 6, Flags: grows | cmd.Blocking, Keys: cmd.KeyPair(takes, adds), Run: blmove,
	},
	{
		Name: "rpoplpush", Syntax: "source destination", Summary: "LMOVE from the right to the left.",
		Arity: 3, Flags: grows, Keys: cmd.KeyPair(takes, adds), Run: rightToLeft.move,
	},
	{
		Name: "brpoplpush", Syntax: "source destination timeout", Summary: "BLMOVE from the right to the left.",
		Arity: 4, Flags: grows | cmd.Blocking, Keys: cmd.KeyPair(takes, adds), Run: rightToLeft.blockingMove,
	},
	{
		Name: "llen", Syntax: "key", Summary: "Counts the elements.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Run: llen,
	},
	{
		Name: "lindex", Syntax: "key index", Summary: "Reads the element at a position.",
		Arity: 3, Flags: cmd.ReadOnly, Keys: cmd.Key(cmd.RO | cmd.Access), Run: lindex,
	},
	{
		Name: "lrange", Syntax: "key start stop", Summary: "Reads the elements between two positions.",
		Arity: 4, Flags: cmd.ReadOnly, Keys: cmd.Key(cmd.RO | cmd.Access), Run: lrange,
	},
	{
		Name: "lpos", Syntax: "key element [RANK rank] [COUNT num-matches] [MAXLEN len]", Summary: "Finds the positions of an element.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: cmd.Key(cmd.RO | cmd.Access), Run: lpos,
	},
	{
		Name: "lset", Syntax: "key index element", Summary: "Replaces the element at a position.",
		Arity: 4, Flags: grows, Keys: cmd.Key(cmd.RW | cmd.Update), Run: lset,
	},
	{
		Name: "linsert", Syntax: "key <BEFORE | AFTER> pivot element", Summary: "Adds an element next to another.",
		Arity: 5, Flags: grows, Keys: cmd.Key(adds), Run: linsert,
	},
	{
		Name: "lrem", Syntax: "key count element", Summary: "Deletes elements by their value.",
		Arity: 4, Flags: cmd.Write, Keys: cmd.Key(cmd.RW | cmd.Delete), Run: lrem,
	},
	{
		Name: "ltrim", Syntax: "key start stop", Summary: "Keeps only the elements between two positions.",
		Arity: 4, Flags: cmd.Write, Keys: cmd.Key(cmd.RW | cmd.Delete), Run: ltrim,
	},
	{
		Name: "qpush", Syntax: "key element [DELAY ms | AT unix-ms] [UNIQUE token ms]", Summary: "LPUSH of one job, now or when it is due, unless its token was just used.",
		Arity: -3, Flags: grows | cmd.Fast, Keys: cmd.Key(adds), Run: qpush,
	},
	{
		Name: "qcancel", Syntax: "key id", Summary: "Withdraws a delayed job or stream entry.", Category: listsAndStreams,
		Arity: 3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Delete), Run: qcancel,
	},
	{
		Name: "qlease", Syntax: "timeout-seconds lease-ms numkeys key [key ...] [COUNT n]", Summary: "BRPOP of jobs that come back unless they are acknowledged in time.",
		Arity: -5, Flags: cmd.Write | cmd.Blocking, Keys: []cmd.KeySpec{{Flags: takes, First: 3, Counted: true}}, Run: qlease,
	},
	{
		Name: "qack", Syntax: "key receipt [receipt ...]", Summary: "Deletes leased jobs that are done.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Delete), Run: qack,
	},
	{
		Name: "qnack", Syntax: "key receipt [DELAY ms]", Summary: "Gives back a leased job that failed.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Run: qnack,
	},
	{
		Name: "qextend", Syntax: "key receipt ms", Summary: "Has a lease end that long from now.",
		Arity: 4, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Run: qextend,
	},
	{
		Name: "qredrive", Syntax: "key [COUNT n]", Summary: "Sends the dead letters of a list or a stream back to it.", Category: listsAndStreams,
		Arity: -2, Flags: grows, Keys: cmd.Key(takes | cmd.Insert), Run: qredrive,
	},
	{
		Name: "qinfo", Syntax: "key", Summary: "Counts what is where in a list or a stream.", Category: listsAndStreams,
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO | cmd.Access), Run: qinfo,
	},
	{
		Name: "qpending", Syntax: "key [LEASED | DELAYED | DEAD] [CURSOR cursor] [COUNT n]", Summary: "Pages through the jobs that are not ready.", Category: listsAndStreams,
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Key(cmd.RO | cmd.Access), Run: qpending,
	},
}}
