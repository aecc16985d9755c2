package consumergroups

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

const (
	updates = cmd.RW | cmd.Update
	inserts = cmd.RW | cmd.Insert
	deletes = cmd.RW | cmd.Delete
	reads   = cmd.RO | cmd.Access
)

// keyOfSubcommand declares that the only key follows the subcommand's name.
func keyOfSubcommand(flags cmd.KeyFlags) []cmd.KeySpec {
	return []cmd.KeySpec{{Flags: flags, First: 2}}
}

// Commands are the commands of consumer groups, and XINFO, which describes a stream with its groups.
var Commands = keyspace.Family{Group: "stream", Category: "stream", Commands: []keyspace.Command{
	{Name: "xgroup", Summary: "Manages groups and their consumers.", Arity: -2},
	{
		Name: "xgroup|create", Syntax: "key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]",
		Summary: "Makes a group that reads the entries after an ID.",
		Arity:   -5, Flags: cmd.Write | cmd.DenyOOM, Keys: keyOfSubcommand(inserts), Run: create,
	},
	{
		Name: "xgroup|setid", Syntax: "key group <id | $> [ENTRIESREAD entries-read]",
		Summary: "Moves a group to another place in its stream.",
		Arity:   -5, Flags: cmd.Write, Keys: keyOfSubcommand(updates), Run: setID,
	},
	{
		Name: "xgroup|destroy", Syntax: "key group", Summary: "Deletes a group, with its consumers and pending entries.",
		Arity: 4, Flags: cmd.Write, Keys: keyOfSubcommand(deletes), Run: destroy,
	},
	{
		Name: "xgroup|createconsumer", Syntax: "key group consumer", Summary: "Adds a consumer before it first reads.",
		Arity: 5, Flags: cmd.Write | cmd.DenyOOM, Keys: keyOfSubcommand(inserts), Run: createConsumer,
	},
	{
		Name: "xgroup|delconsumer", Syntax: "key group consumer", Summary: "Deletes a consumer, and forgets what is pending for it.",
		Arity: 5, Flags: cmd.Write, Keys: keyOfSubcommand(deletes), Run: deleteConsumer,
	},
	{
		Name: "xreadgroup", Summary: "Gives a consumer new or idle entries, or waits for one, or repeats its pending ones.",
		Syntax: "GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] STREAMS key [key ...] id [id ...]",
		Arity:  -7, Flags: cmd.Write | cmd.Blocking, Run: xreadgroup,
		Keys: []cmd.KeySpec{{Flags: reads, First: 4, Keyword: "STREAMS", Last: -1, Half: true, Search: groupReadKeys}},
	},
	{
		Name: "xack", Syntax: "key group id [id ...]", Summary: "Takes entries off the pending list.",
		Arity: -4, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Run: xack,
	},
	{
		Name: "xackdel", Syntax: "key group " + streams.DeletionSyntax, Summary: "XACK and XDELEX in one step.",
		Arity: -6, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates | cmd.Delete), Run: xackdel,
	},
	{
		Name: "xnack", Syntax: "key group <SILENT | FAIL | FATAL> IDS numids id [id ...] [RETRYCOUNT count] [FORCE]",
		Summary: "Releases pending entries, for any consumer to claim at once.",
		Arity:   -7, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Run: xnack,
	},
	{
		Name: "xpending", Syntax: "key group [[IDLE min-idle-time] start end count [consumer]]",
		Summary: "Sums up or lists the pending entries.",
		Arity:   -3, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: xpending,
	},
	{
		Name: "xclaim", Summary: "Gives a consumer the named pending entries, if they are idle.",
		Syntax: "key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]",
		Arity:  -6, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Run: xclaim,
	},
	{
		Name: "xautoclaim", Syntax: "key group consumer min-idle-time start [COUNT count] [JUSTID]",
		Summary: "Scans the pending entries, and gives a consumer the idle ones.",
		Arity:   -6, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(deletes), Run: xautoclaim,
	},
	{Name: "xinfo", Summary: "Describes a stream, its groups or their consumers.", Arity: -2},
	{
		Name: "xinfo|stream", Syntax: "key [FULL [COUNT count]]", Summary: "Describes a stream.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: keyOfSubcommand(reads), Run: infoStream,
	},
	{
		Name: "xinfo|groups", Syntax: "key", Summary: "Lists a stream's groups, with their lag.",
		Arity: 3, Flags: cmd.ReadOnly, Keys: keyOfSubcommand(reads), Run: infoGroups,
	},
	{
		Name: "xinfo|consumers", Syntax: "key group", Summary: "Lists a group's consumers.",
		Arity: 4, Flags: cmd.ReadOnly, Keys: keyOfSubcommand(reads), Run: infoConsumers,
	},
}}

// groupReadKeys finds the keys of XREADGROUP as the command does. Looking for the keyword would stop at
// a group or consumer named STREAMS, and hide the real keys from access control.
func groupReadKeys(words [][]byte) [][]byte {
	for i := 1; i < len(words); i++ {
		if cmd.Is(words[i], "GROUP") {
			i += 2
		} else if rest := words[i+1:]; cmd.Is(words[i], "STREAMS") {
			return rest[:len(rest)/2]
		}
	}
	return nil
}
