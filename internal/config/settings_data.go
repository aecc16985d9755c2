package config

import "math"

var memorySettings = []Setting{
	{
		Name: "cache-size", Default: "64mb",
		Help: "The `size` of the memory for list and stream segments. What does not fit is on disk.",
		In:   func(c *Config) Value { return &size{&c.CacheSize, 0, math.MaxInt64} },
	},
	{
		Name: "copy-max-memory", Default: "25%",
		Help: "The `size` of the largest list or stream that COPY or SORT may bring into memory, or a percentage of the machine's memory. 0 is no limit.",
		In:   func(c *Config) Value { return &c.CopyMemory },
	},
	{
		Name: "checkpoint-size", Default: "64mb",
		Help: "The `size` of journal that starts a checkpoint.",
		In:   func(c *Config) Value { return &size{&c.CheckpointSize, 4 << 10, 1 << 40} },
	},
	{
		Name: "maxmemory-samples", Default: "5",
		Help: "The `number` of keys among which eviction chooses each one.",
		In:   func(c *Config) Value { return &number{&c.MaxMemorySamples, 1, 64} },
	},
	{
		Name: "lfu-log-factor", Default: "10",
		Help: "The `factor` by which the LFU counter grows more slowly as it rises.",
		In:   func(c *Config) Value { return &number{&c.LFULogFactor, 0, math.MaxInt32} },
	},
	{
		Name: "lfu-decay-time", Default: "1",
		Help: "The `minutes` in which an unused key loses one from its LFU counter.",
		In:   func(c *Config) Value { return &number{&c.LFUDecayTime, 0, math.MaxInt32} },
	},
}

var keySettings = []Setting{
	{
		Name: "databases", Default: "16", Fixed: true,
		Help: "The `number` of databases, at most 16.",
		In:   func(c *Config) Value { return &number{&c.Databases, 1, Databases} },
	},
	{
		Name: "notify-keyspace-events",
		Help: "The `classes` of keyspace notifications to publish, in Redis's letters, such as KEA.",
		In:   func(c *Config) Value { return &c.Events },
	},
	{
		Name: "stream-node-max-entries", Default: "100",
		Help: "The `number` of entries that trimming with ~ removes at a time. 0 is no limit.",
		In:   func(c *Config) Value { return &number{&c.StreamNodeMaxEntries, 0, math.MaxInt64} },
	},
	{
		Name: "stream-node-max-bytes", Default: "4096",
		Help: "The `size` of the entries that trimming with ~ removes at a time. 0 is no limit.",
		In:   func(c *Config) Value { return &size{&c.StreamNodeMaxBytes, 0, math.MaxInt64} },
	},
	{
		Name: "stream-idmp-duration", Default: "100",
		Help: "The `seconds` for which a new stream remembers the idempotent IDs of XADD.",
		In:   func(c *Config) Value { return &number{&c.StreamIDMPDuration, 1, 86400} },
	},
	{
		Name: "stream-idmp-maxsize", Default: "100",
		Help: "The `number` of idempotent IDs that a new stream remembers for each producer.",
		In:   func(c *Config) Value { return &number{&c.StreamIDMPMaxSize, 1, 10000} },
	},
	{
		Name: "hll-sparse-max-bytes", Default: "3000",
		Help: "The `size` up to which a HyperLogLog keeps its sparse form.",
		In:   func(c *Config) Value { return &size{&c.HLLSparseMaxBytes, 0, math.MaxInt64} },
	},
}

var encodingSettings = []Setting{
	{
		Name: "list-max-listpack-size", Default: "-2", Alias: "list-max-ziplist-size",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.ListListpackSize, math.MinInt32, math.MaxInt64} },
	},
	{
		Name: "hash-max-listpack-entries", Default: "512", Alias: "hash-max-ziplist-entries",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.HashListpackEntries, 0, math.MaxInt64} },
	},
	{
		Name: "hash-max-listpack-value", Default: "64", Alias: "hash-max-ziplist-value",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.HashListpackValue, 0, math.MaxInt64} },
	},
	{
		Name: "set-max-intset-entries", Default: "512",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.SetIntsetEntries, 0, math.MaxInt64} },
	},
	{
		Name: "set-max-listpack-entries", Default: "128",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.SetListpackEntries, 0, math.MaxInt64} },
	},
	{
		Name: "set-max-listpack-value", Default: "64",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.SetListpackValue, 0, math.MaxInt64} },
	},
	{
		Name: "zset-max-listpack-entries", Default: "128", Alias: "zset-max-ziplist-entries",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.SortedSetListpackEntries, 0, math.MaxInt64} },
	},
	{
		Name: "zset-max-listpack-value", Default: "64", Alias: "zset-max-ziplist-value",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.SortedSetListpackValue, 0, math.MaxInt64} },
	},
}
