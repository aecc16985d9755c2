package keyspace

import cmd "example.org/broker/internal/command"

const expireOptions = " [NX | XX | GT | LT]"

var objectKey = []cmd.KeySpec{{Flags: cmd.RO, First: 2}}

// Commands work on keys of any type.
var Commands = Family{Group: "generic", Category: "keyspace", Commands: []Command{
	{
		Name: "del", Syntax: "key [key ...]", Summary: "Deletes keys.",
		Arity: -2, Flags: cmd.Write, Keys: cmd.AllKeys(cmd.RM | cmd.Delete), Run: del,
	},
	{
		Name: "unlink", Syntax: "key [key ...]", Summary: "The same as DEL, which also frees in the background.",
		Arity: -2, Flags: cmd.Write | cmd.Fast, Keys: cmd.AllKeys(cmd.RM | cmd.Delete), Run: del,
	},
	{
		Name: "exists", Syntax: "key [key ...]", Summary: "Counts the keys that exist.",
		Arity: -2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.AllKeys(cmd.RO), Run: exists,
	},
	{
		Name: "type", Syntax: "key", Summary: "Names the type of a key's value.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO), Run: typeOf,
	},
	{
		Name: "rename", Syntax: "key newkey", Summary: "Gives a value another name, replacing what had it.",
		Arity: 3, Flags: cmd.Write, Keys: cmd.KeyPair(cmd.RW|cmd.Access|cmd.Delete, cmd.OW|cmd.Update), Run: rename,
	},
	{
		Name: "renamenx", Syntax: "key newkey", Summary: "Gives a value another name, unless that is taken.",
		Arity: 3, Flags: cmd.Write | cmd.Fast, Keys: cmd.KeyPair(cmd.RW|cmd.Access|cmd.Delete, cmd.OW|cmd.Insert), Run: renameNX,
	},
	{
		Name: "move", Syntax: "key db", Summary: "Moves a key to another database, unless it exists there.",
		Arity: 3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Access | cmd.Update), Run: move,
	},
	{
		Name: "copy", Syntax: "source destination [DB destination-db] [REPLACE]", Summary: "Copies a value and its deadline to another key.",
		Arity: -3, Flags: cmd.Write | cmd.DenyOOM, Keys: cmd.KeyPair(cmd.RO|cmd.Access, cmd.OW|cmd.Update), Run: copyKey,
	},
	{
		Name: "touch", Syntax: "key [key ...]", Summary: "Marks keys as just used, and counts those that exist.",
		Arity: -2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.AllKeys(cmd.RO), Run: touch,
	},
	{
		Name: "randomkey", Summary: "Names a key at random.",
		Arity: 1, Flags: cmd.ReadOnly, Run: randomKey,
	},
	{Name: "object", Summary: "Tells how a key is kept and used.", Arity: -2},
	{
		Name: "object|encoding", Syntax: "key", Summary: "Names the form that Redis would give a value of this size.",
		Arity: 3, Flags: cmd.ReadOnly, Keys: objectKey, Run: aboutKey(objectEncoding),
	},
	{
		Name: "object|refcount", Syntax: "key", Summary: "Answers 1, since keys never share a value.",
		Arity: 3, Flags: cmd.ReadOnly, Keys: objectKey, Run: aboutKey(objectRefCount),
	},
	{
		Name: "object|idletime", Syntax: "key", Summary: "Tells the seconds since a key was last used, unless the eviction policy is LFU.",
		Arity: 3, Flags: cmd.ReadOnly, Keys: objectKey, Run: aboutKey(objectIdleTime),
	},
	{
		Name: "object|freq", Syntax: "key", Summary: "Tells a key's logarithmic count of uses, if the eviction policy is LFU.",
		Arity: 3, Flags: cmd.ReadOnly, Keys: objectKey, Run: aboutKey(objectFrequency),
	},
	{
		Name: "expire", Syntax: "key seconds" + expireOptions, Summary: "Deletes a key after some seconds.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Run: EX.expire,
	},
	{
		Name: "pexpire", Syntax: "key milliseconds" + expireOptions, Summary: "Deletes a key after some milliseconds.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Run: PX.expire,
	},
	{
		Name: "expireat", Syntax: "key unix-time-seconds" + expireOptions, Summary: "Deletes a key at a Unix time.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Run: EXAT.expire,
	},
	{
		Name: "pexpireat", Syntax: "key unix-time-milliseconds" + expireOptions, Summary: "Deletes a key at a Unix time in milliseconds.",
		Arity: -3, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Run: PXAT.expire,
	},
	{
		Name: "ttl", Syntax: "key", Summary: "Tells how many seconds a key has left.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO | cmd.Access), Run: EX.show,
	},
	{
		Name: "pttl", Syntax: "key", Summary: "Tells how many milliseconds a key has left.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO | cmd.Access), Run: PX.show,
	},
	{
		Name: "expiretime", Syntax: "key", Summary: "Tells a key's deadline as a Unix time.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO | cmd.Access), Run: EXAT.show,
	},
	{
		Name: "pexpiretime", Syntax: "key", Summary: "Tells a key's deadline as a Unix time in milliseconds.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(cmd.RO | cmd.Access), Run: PXAT.show,
	},
	{
		Name: "persist", Syntax: "key", Summary: "Removes a key's deadline.",
		Arity: 2, Flags: cmd.Write | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Update), Run: persist,
	},
	{
		Name: "scan", Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Walks the keys, a few a call.",
		Arity: -2, Flags: cmd.ReadOnly, Run: scan,
	},
	{
		Name: "keys", Syntax: "pattern", Summary: "Lists all keys that match, in one go.",
		Arity: 2, Flags: cmd.ReadOnly | cmd.Dangerous, Run: keys,
	},
	{
		Name: "dbsize", Summary: "Counts the keys of the database.",
		Arity: 1, Flags: cmd.ReadOnly | cmd.Fast, Run: dbSize,
	},
	{
		Name: "swapdb", Syntax: "index1 index2", Summary: "Exchanges the keys of two databases.",
		Arity: 3, Flags: cmd.Write | cmd.Fast | cmd.Dangerous, Run: swapDB,
	},
	{
		Name: "flushdb", Syntax: "[ASYNC | SYNC]", Summary: "Deletes every key of the database.",
		Arity: -1, Flags: cmd.Write | cmd.Dangerous, Run: flushDB,
	},
	{
		Name: "flushall", Syntax: "[ASYNC | SYNC]", Summary: "Deletes every key of every database.",
		Arity: -1, Flags: cmd.Write | cmd.Dangerous, Run: flushAll,
	},
}}
