package config

import "math"

// Replicas holds the settings for serving those who follow this server.
type Replicas struct {
	BacklogSize, BufferSize int64
	BacklogTTL, PingPeriod  int64 // seconds
	MinToWrite, MaxLag      int64
	BloomFilters            bool
}

var replicaSettings = []Setting{
	{
		Name: "repl-backlog-size", Default: "16mb",
		Help: "The `size` of the latest changes that are kept in memory, so that a replica can resume after a break.",
		In:   func(c *Config) Value { return &size{&c.Replicas.BacklogSize, 1, math.MaxInt64 / 2} },
	},
	{
		Name: "repl-backlog-ttl", Default: "3600",
		Help: "The `seconds` for which that goes on after the last replica has left. 0 is for ever.",
		In:   func(c *Config) Value { return &number{&c.Replicas.BacklogTTL, 0, math.MaxInt32} },
	},
	{
		Name: "repl-buffer-size", Default: "4gb",
		Help: "The `size` of the changes that may wait on disk for a replica, as during its full sync. Beyond it the replica is disconnected.",
		In:   func(c *Config) Value { return &size{&c.Replicas.BufferSize, 1 << 20, math.MaxInt64} },
	},
	{
		Name: "repl-ping-replica-period", Alias: "repl-ping-slave-period", Default: "10",
		Help: "The `seconds` between two signs of life to replicas.",
		In:   func(c *Config) Value { return &number{&c.Replicas.PingPeriod, 1, math.MaxInt32} },
	},
	{
		Name: "repl-bloom-filters", Default: "no",
		Help: "Whether a Redis that follows this server has RedisBloom, and so can be sent Bloom filters: yes or `no`.",
		In:   func(c *Config) Value { return &boolean{&c.Replicas.BloomFilters} },
	},
	{
		Name: "min-replicas-to-write", Alias: "min-slaves-to-write", Default: "0",
		Help: "The `number` of replicas without which writes are refused.",
		In:   func(c *Config) Value { return &number{&c.Replicas.MinToWrite, 0, math.MaxInt32} },
	},
	{
		Name: "min-replicas-max-lag", Alias: "min-slaves-max-lag", Default: "10",
		Help: "The `seconds` of silence after which a replica no longer counts for that. 0 turns the check off.",
		In:   func(c *Config) Value { return &number{&c.Replicas.MaxLag, 0, math.MaxInt32} },
	},
}
