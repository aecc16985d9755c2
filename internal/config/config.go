// Package config declares each setting once, for the command line, CONFIG and the manual.
package config

import (
	"math"
	"slices"
	"strings"
)

// Databases is the number of databases that SELECT can choose from.
const Databases = 16

// The values of AppendFsync.
const (
	FsyncEverySecond = "everysec"
	FsyncAlways      = "always"
	FsyncNever       = "no"
)

// Config holds the value of every setting. See Settings for what they mean.
type Config struct {
	Port        int64
	Bind        string
	Dir         string
	LogLevel    string
	AppendFsync string

	CacheSize      int64
	CheckpointSize int64

	MaxClients       int64
	QueryBufferLimit int64
	OutputLimits     OutputLimits
	ClientMemory     MemoryShare
	TCPKeepAlive     int64

	Events Events

	StreamNodeMaxEntries int64
	StreamNodeMaxBytes   int64
	StreamIDMPDuration   int64
	StreamIDMPMaxSize    int64

	MaxMemory                int64
	MaxMemoryPolicy          string
	MaxMemorySamples         int64
	LFULogFactor             int64
	LFUDecayTime             int64
	Timeout                  int64
	MaxBulk                  int64
	SlowlogThreshold         int64
	SlowlogMaxLen            int64
	LatencyThreshold         int64
	LatencyTracking          bool
	TrackingMaxKeys          int64
	DebugCommand             string
	HLLSparseMaxBytes        int64
	ListListpackSize         int64
	HashListpackEntries      int64
	HashListpackValue        int64
	SetIntsetEntries         int64
	SetListpackEntries       int64
	SetListpackValue         int64
	SortedSetListpackEntries int64
	SortedSetListpackValue   int64
}

// Value is a setting's field in one Config, as text.
type Value interface {
	String() string
	Set(string) error
}

// Setting declares one setting.
type Setting struct {
	Name    string
	Default string
	// Help is a sentence. A `quoted` word in it names the value in --help.
	Help string
	// Fixed settings cannot be changed by CONFIG SET.
	Fixed bool
	// In returns the setting's field in a Config.
	In func(*Config) Value
}

// Settings lists every setting, the most used first.
var Settings = []Setting{
	{
		Name: "port", Default: "6379", Fixed: true,
		Help: "TCP `port` to listen on.",
		In:   func(c *Config) Value { return &number{&c.Port, 1, math.MaxUint16} },
	},
	{
		Name: "bind", Default: "127.0.0.1", Fixed: true,
		Help: "The `addresses` to listen on, separated by spaces. One that begins with - may be unavailable.",
		In:   func(c *Config) Value { return &text{&c.Bind} },
	},
	{
		Name: "dir", Default: "data", Fixed: true,
		Help: "The `directory` for the data, which goes into its subdirectory \"broker\".",
		In:   func(c *Config) Value { return &text{&c.Dir} },
	},
	{
		Name: "appendfsync", Default: FsyncAlways,
		Help: "The `policy` for syncing writes to disk: always (before each reply), everysec or no. A killed process loses nothing under any of them; a power cut loses nothing under always.",
		In: func(c *Config) Value {
			return &choice{&c.AppendFsync, []string{FsyncEverySecond, FsyncAlways, FsyncNever}}
		},
	},
	{
		Name: "loglevel", Default: "notice",
		Help: "The `level` of the log: debug, verbose, notice, warning or nothing.",
		In: func(c *Config) Value {
			return &choice{&c.LogLevel, []string{"debug", "verbose", "notice", "warning", "nothing"}}
		},
	},
	{
		Name: "cache-size", Default: "64mb",
		Help: "The `size` of the memory for list and stream segments that are already on disk.",
		In:   func(c *Config) Value { return &size{&c.CacheSize, 0, math.MaxInt64} },
	},
	{
		Name: "checkpoint-size", Default: "64mb",
		Help: "The `size` of journal that starts a checkpoint.",
		In:   func(c *Config) Value { return &size{&c.CheckpointSize, 4 << 10, 1 << 40} },
	},
	{
		Name: "maxclients", Default: "10000",
		Help: "The greatest `number` of connections. It is lowered if the process may not open that many files.",
		In:   func(c *Config) Value { return &number{&c.MaxClients, 1, math.MaxUint32} },
	},
	{
		Name: "client-query-buffer-limit", Default: "1gb",
		Help: "The `size` of one request, or of a transaction's queued commands, at which a client is disconnected.",
		In:   func(c *Config) Value { return &size{&c.QueryBufferLimit, 1 << 20, math.MaxInt64} },
	},
	{
		Name: "client-output-buffer-limit", Default: "normal 0 0 0 slave 256mb 64mb 60 pubsub 32mb 8mb 60",
		Help: "The `limits` on a client's unsent output, for each class: the size at which it is disconnected, and a lower size with the seconds for which that may last. 0 is no limit.",
		In:   func(c *Config) Value { return &c.OutputLimits },
	},
	{
		Name: "maxmemory-clients", Default: "25%",
		Help: "The `size` of all clients' buffers together, or a percentage of the machine's memory. Beyond it the largest clients are disconnected. 0 is no limit.",
		In:   func(c *Config) Value { return &c.ClientMemory },
	},
	{
		Name: "tcp-keepalive", Default: "300",
		Help: "The `seconds` of silence after which a new connection's peer is probed. 0 is never.",
		In:   func(c *Config) Value { return &number{&c.TCPKeepAlive, 0, math.MaxInt32} },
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
		Name: "maxmemory", Default: "0",
		Help: "The `size` that keys and their values may take in memory. Lists and streams count only with what must stay there. 0 is no limit.",
		In:   func(c *Config) Value { return &size{&c.MaxMemory, 0, math.MaxInt64} },
	},
	{
		Name: "maxmemory-policy", Default: "noeviction",
		Help: "The `policy` at maxmemory: which keys to evict, as in Redis, or noeviction to refuse writes.",
		In: func(c *Config) Value {
			return &choice{&c.MaxMemoryPolicy, []string{"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "volatile-lrm", "allkeys-lru", "allkeys-lfu", "allkeys-random", "allkeys-lrm", "noeviction"}}
		},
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
	{
		Name: "timeout", Default: "0",
		Help: "The `seconds` after which an idle client is disconnected, unless it is blocked or subscribed. 0 is never.",
		In:   func(c *Config) Value { return &number{&c.Timeout, 0, math.MaxInt32} },
	},
	{
		Name: "proto-max-bulk-len", Default: "512mb",
		Help: "The `size` of the largest argument or string.",
		In:   func(c *Config) Value { return &size{&c.MaxBulk, 1 << 20, 512 << 20} },
	},
	{
		Name: "slowlog-log-slower-than", Default: "10000",
		Help: "The `microseconds` from which a command enters the slow log. -1 is never.",
		In:   func(c *Config) Value { return &number{&c.SlowlogThreshold, -1, math.MaxInt64} },
	},
	{
		Name: "slowlog-max-len", Default: "128",
		Help: "The `number` of commands that the slow log keeps.",
		In:   func(c *Config) Value { return &number{&c.SlowlogMaxLen, 0, math.MaxInt64} },
	},
	{
		Name: "latency-monitor-threshold", Default: "0",
		Help: "The `milliseconds` from which LATENCY records an event. 0 is never.",
		In:   func(c *Config) Value { return &number{&c.LatencyThreshold, 0, math.MaxInt64} },
	},
	{
		Name: "latency-tracking", Default: "yes",
		Help: "Whether to keep a latency histogram for each command: `yes` or no.",
		In:   func(c *Config) Value { return &boolean{&c.LatencyTracking} },
	},
	{
		Name: "tracking-table-max-keys", Default: "1000000",
		Help: "The `number` of keys that CLIENT TRACKING remembers. Beyond it some are invalidated. 0 is no limit.",
		In:   func(c *Config) Value { return &number{&c.TrackingMaxKeys, 0, math.MaxInt64} },
	},
	{
		Name: "enable-debug-command", Default: "no", Fixed: true,
		Help: "`Who` may use DEBUG: no (nobody), yes or local.",
		In:   func(c *Config) Value { return &choice{&c.DebugCommand, []string{"no", "yes", "local"}} },
	},
	{
		Name: "hll-sparse-max-bytes", Default: "3000",
		Help: "The `size` up to which a HyperLogLog keeps its sparse form.",
		In:   func(c *Config) Value { return &size{&c.HLLSparseMaxBytes, 0, math.MaxInt64} },
	},
	{
		Name: "list-max-listpack-size", Default: "-2",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.ListListpackSize, math.MinInt32, math.MaxInt64} },
	},
	{
		Name: "hash-max-listpack-entries", Default: "512",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.HashListpackEntries, 0, math.MaxInt64} },
	},
	{
		Name: "hash-max-listpack-value", Default: "64",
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
		Name: "zset-max-listpack-entries", Default: "128",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.SortedSetListpackEntries, 0, math.MaxInt64} },
	},
	{
		Name: "zset-max-listpack-value", Default: "64",
		Help: "A `limit` of Redis that here only decides what OBJECT ENCODING answers.",
		In:   func(c *Config) Value { return &number{&c.SortedSetListpackValue, 0, math.MaxInt64} },
	},
}

// Facts are settings of Redis that clients ask about, and that have only one value here.
var Facts = map[string]string{
	"appendonly": "yes",
	"databases":  "16",
	"save":       "",
}

// Default returns a Config with every setting at its default.
func Default() Config {
	var c Config
	for _, s := range Settings {
		if err := s.In(&c).Set(s.Default); err != nil {
			panic("config: default of " + s.Name + ": " + err.Error())
		}
	}
	return c
}

// Find returns the setting with this name in any letter case, or nil.
func Find(name string) *Setting {
	i := slices.IndexFunc(Settings, func(s Setting) bool { return strings.EqualFold(s.Name, name) })
	if i < 0 {
		return nil
	}
	return &Settings[i]
}
