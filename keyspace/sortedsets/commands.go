package sortedsets

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	grows    = cmd.Write | cmd.DenyOOM
	reads    = cmd.RO | cmd.Access
	takes    = cmd.RW | cmd.Access | cmd.Delete
	replaces = cmd.OW | cmd.Update

	limitSyntax    = " [LIMIT offset count]"
	rangeSyntax    = "start stop [BYSCORE | BYLEX] [REV]" + limitSyntax
	sourcesSyntax  = "numkeys key [key ...]"
	weighedSyntax  = sourcesSyntax + " [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX | COUNT>]"
	multiPopSyntax = sourcesSyntax + " <MIN | MAX> [COUNT count]"
)

var (
	keysBeforeTimeout = []cmd.KeySpec{{Flags: takes, First: 1, Last: -2}}
	sourceKeys        = []cmd.KeySpec{{Flags: reads, First: 1, Counted: true}}
	storeKeys         = []cmd.KeySpec{{Flags: replaces, First: 1}, {Flags: reads, First: 2, Counted: true}}
)

var plainMembers, scoredMembers = cmd.Members{First: 2, Step: 1}, cmd.Members{First: 3, Step: 2}

// Commands are the sorted set commands.
var Commands = keyspace.Family{Group: "sorted-set", Category: "sortedset", Commands: []keyspace.Command{
	{
		Name: "zadd", Syntax: "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", Summary: "Adds members, or changes their scores.",
		Arity: -4, Flags: grows | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Members: scoredMembers, Run: zadd,
	},
	{
		Name: "zincrby", Syntax: "key increment member", Summary: "Adds to a member's score.",
		Arity: 4, Flags: grows | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Access | cmd.Update), Members: scoredMembers, Run: zincrby,
	},
	{
		Name: "zrem", Syntax: "key member [member ...]", Summary: "Deletes members.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Delete), Members: plainMembers, Run: zrem,
	},
	{
		Name: "zremrangebyrank", Syntax: "key start stop", Summary: "Deletes the members between two ranks.",
		Arity: 4, Flags: cmd.Write, Keys: cmd.Key(cmd.RW | cmd.Delete), Run: byRank.removeRange,
	},
	{
		Name: "zremrangebyscore", Syntax: "key min max", Summary: "Deletes the members between two scores.",
		Arity: 4, Flags: cmd.Write, Keys: cmd.Key(cmd.RW | cmd.Delete), Run: byScore.removeRange,
	},
	{
		Name: "zremrangebylex", Syntax: "key min max", Summary: "Deletes the members between two strings, where all scores are equal.",
		Arity: 4, Flags: cmd.Write, Keys: cmd.Key(cmd.RW | cmd.Delete), Run: byMember.removeRange,
	},
	{
		Name: "zpopmin", Syntax: "key [count]", Summary: "Takes the members with the lowest scores.",
		Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(takes), Run: lowest.pop,
	},
	{
		Name: "zpopmax", Syntax: "key [count]", Summary: "Takes the members with the highest scores.",
		Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(takes), Run: highest.pop,
	},
	{
		Name: "bzpopmin", Syntax: "key [key ...] timeout", Summary: "Takes the lowest member of the first sorted set that has one, or waits for it.",
		Arity: -3, Flags: cmd.Write | cmd.Fast | cmd.Blocking, Keys: keysBeforeTimeout, Run: lowest.blockingPop,
	},
	{
		Name: "bzpopmax", Syntax: "key [key ...] timeout", Summary: "Takes the highest member of the first sorted set that has one, or waits for it.",
		Arity: -3, Flags: cmd.Write | cmd.Fast | cmd.Blocking, Keys: keysBeforeTimeout, Run: highest.blockingPop,
	},
	{
		Name: "zmpop", Syntax: multiPopSyntax, Summary: "Takes members from the first sorted set that has any.",
		Arity: -4, Flags: cmd.Write, Keys: []cmd.KeySpec{{Flags: takes, First: 1, Counted: true}}, Run: multiPop.Pop,
	},
	{
		Name: "bzmpop", Syntax: "timeout " + multiPopSyntax, Summary: "ZMPOP that waits for a member.",
		Arity: -5, Flags: cmd.Write | cmd.Blocking, Keys: []cmd.KeySpec{{Flags: takes, First: 2, Counted: true}}, Run: multiPop.BlockingPop,
	},
	{
		Name: "zcard", Syntax: "key", Summary: "Counts the members.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Run: zcard,
	},
	{
		Name: "zcount", Syntax: "key min max", Summary: "Counts the members between two scores.",
		Arity: 4, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Run: byScore.count,
	},
	{
		Name: "zlexcount", Syntax: "key min max", Summary: "Counts the members between two strings, where all scores are equal.",
		Arity: 4, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Run: byMember.count,
	},
	{
		Name: "zscore", Syntax: "key member", Summary: "Reads a member's score.",
		Arity: 3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: plainMembers, Run: zscore,
	},
	{
		Name: "zmscore", Syntax: "key member [member ...]", Summary: "Reads the scores of several members.",
		Arity: -3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: plainMembers, Run: zmscore,
	},
	{
		Name: "zrank", Syntax: "key member [WITHSCORE]", Summary: "Counts the members below one.",
		Arity: -3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: plainMembers, Run: lowest.rank,
	},
	{
		Name: "zrevrank", Syntax: "key member [WITHSCORE]", Summary: "Counts the members above one.",
		Arity: -3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reads), Members: plainMembers, Run: highest.rank,
	},
	{
		Name: "zrange", Syntax: "key " + rangeSyntax + " [WITHSCORES]", Summary: "Reads the members between two ranks, scores or strings.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: zrange,
	},
	{
		Name: "zrangestore", Syntax: "destination source " + rangeSyntax, Summary: "Stores what ZRANGE finds as a sorted set.",
		Arity: -5, Flags: grows, Keys: cmd.KeyPair(replaces, reads), Run: zrangestore,
	},
	{
		Name: "zrevrange", Syntax: "key start stop [WITHSCORES]", Summary: "ZRANGE with REV.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: olderRange(byRank, highest),
	},
	{
		Name: "zrangebyscore", Syntax: "key min max [WITHSCORES]" + limitSyntax, Summary: "ZRANGE with BYSCORE.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: olderRange(byScore, lowest),
	},
	{
		Name: "zrevrangebyscore", Syntax: "key max min [WITHSCORES]" + limitSyntax, Summary: "ZRANGE with BYSCORE and REV.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: olderRange(byScore, highest),
	},
	{
		Name: "zrangebylex", Syntax: "key min max" + limitSyntax, Summary: "ZRANGE with BYLEX.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: olderRange(byMember, lowest),
	},
	{
		Name: "zrevrangebylex", Syntax: "key max min" + limitSyntax, Summary: "ZRANGE with BYLEX and REV.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: olderRange(byMember, highest),
	},
	{
		Name: "zrandmember", Syntax: "key [count [WITHSCORES]]", Summary: "Picks members at random; a negative count allows repeats.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: zrandmember,
	},
	{
		Name: "zscan", Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Goes through the members and their scores, a few at a time.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: zscan,
	},
	{
		Name: "zunion", Syntax: weighedSyntax + " [WITHSCORES]", Summary: "Reads the members that any of the keys has.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: sourceKeys, Run: union.answer,
	},
	{
		Name: "zunionstore", Syntax: "destination " + weighedSyntax, Summary: "Stores what ZUNION finds as a sorted set.",
		Arity: -4, Flags: grows, Keys: storeKeys, Run: union.store,
	},
	{
		Name: "zinter", Syntax: weighedSyntax + " [WITHSCORES]", Summary: "Reads the members that all of the keys have.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: sourceKeys, Run: intersection.answer,
	},
	{
		Name: "zinterstore", Syntax: "destination " + weighedSyntax, Summary: "Stores what ZINTER finds as a sorted set.",
		Arity: -4, Flags: grows, Keys: storeKeys, Run: intersection.store,
	},
	{
		Name: "zintercard", Syntax: sourcesSyntax + " [LIMIT limit]", Summary: "Counts the members that all of the keys have.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: sourceKeys, Run: zintercard,
	},
	{
		Name: "zdiff", Syntax: sourcesSyntax + " [WITHSCORES]", Summary: "Reads the members that only the first key has.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: sourceKeys, Run: difference.answer,
	},
	{
		Name: "zdiffstore", Syntax: "destination " + sourcesSyntax, Summary: "Stores what ZDIFF finds as a sorted set.",
		Arity: -4, Flags: grows, Keys: storeKeys, Run: difference.store,
	},
}}
