package streams

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	updates = cmd.RW | cmd.Update
	deletes = cmd.RW | cmd.Delete
	reads   = cmd.RO | cmd.Access

	policySyntax    = "[KEEPREF | DELREF | ACKED]"
	thresholdSyntax = "<MAXLEN | MINID> [= | ~] threshold [LIMIT count]"

	// DeletionSyntax is what ParseDeletion takes.
	DeletionSyntax = policySyntax + " IDS numids id [id ...]"
)

// Commands are the stream commands that need no consumer group.
var Commands = keyspace.Family{Group: "stream", Category: "stream", Commands: []keyspace.Command{
	{
		Name: "xadd", Summary: "Appends an entry, and may trim the stream.",
		Syntax: "key [NOMKSTREAM] " + policySyntax + " [IDMPAUTO pid | IDMP pid iid] [" + thresholdSyntax +
			"] <* | id> field value [field value ...]",
		Arity: -5, Flags: cmd.Write | cmd.DenyOOM | cmd.Fast, Keys: cmd.Key(updates), Run: xadd,
	},
	{
		Name: "xdelay", Syntax: "key <DELAY ms | AT unix-time-milliseconds> field value [field value ...]",
		Summary: "Appends an entry when it is due, and returns an ID for QCANCEL.",
		Arity:   -6, Flags: cmd.Write | cmd.DenyOOM | cmd.Fast, Keys: cmd.Key(updates), Run: xdelay,
	},
	{
		Name: "xlen", Syntax: "key", Summary: "Counts the entries.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Run: xlen,
	},
	{
		Name: "xrange", Syntax: "key start end [COUNT count]", Summary: "Reads the entries between two IDs.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: forward.readRange,
	},
	{
		Name: "xrevrange", Syntax: "key end start [COUNT count]", Summary: "Reads the entries between two IDs, the newest first.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: backward.readRange,
	},
	{
		Name: "xread", Summary: "Reads the entries after an ID from each stream, or waits for one.",
		Syntax: "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
		Arity:  -4, Flags: cmd.ReadOnly | cmd.Blocking, Run: xread,
		Keys: []cmd.KeySpec{{Flags: reads, First: 1, Keyword: "STREAMS", Last: -1, Half: true}},
	},
	{
		Name: "xdel", Syntax: "key id [id ...]", Summary: "Deletes entries by their IDs.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(deletes), Run: xdel,
	},
	{
		Name: "xdelex", Syntax: "key " + DeletionSyntax, Summary: "XDEL with a say in what happens to entries that groups refer to.",
		Arity: -5, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(deletes), Run: xdelex,
	},
	{
		Name: "xtrim", Syntax: "key " + thresholdSyntax + " " + policySyntax, Summary: "Deletes the oldest entries.",
		Arity: -4, Flags: cmd.Write, Keys: cmd.Key(deletes), Run: xtrim,
	},
	{
		Name: "xsetid", Summary: "Sets the last ID, and the counters of the stream's past.",
		Syntax: "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]",
		Arity:  -3, Flags: cmd.Write | cmd.DenyOOM | cmd.Fast, Keys: cmd.Key(updates), Run: xsetid,
	},
	{
		Name: "xcfgset", Summary: "Sets how many idempotent IDs the stream remembers, and for how long.",
		Syntax: "key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]",
		Arity:  -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(updates), Run: xcfgset,
	},
	{
		Name: "xidmprecord", Syntax: "key pid iid id", Summary: "Gives an entry an idempotent ID, as XADD with IDMP does.",
		Arity: 5, Flags: cmd.Write | cmd.DenyOOM | cmd.Fast, Keys: cmd.Key(updates), Run: xidmprecord,
	},
}}
