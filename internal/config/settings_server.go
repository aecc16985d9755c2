package config

import "math"

var mainSettings = []Setting{
	{
		Name: "port", Default: "6379", Fixed: true,
		Help: "TCP `port` to listen on. 0 leaves only tls-port and unixsocket.",
		In:   func(c *Config) Value { return &number{&c.Port, 0, math.MaxUint16} },
	},
	{
		Name: "bind", Default: "127.0.0.1", Fixed: true, List: true,
		Help: "The `addresses` to listen on, separated by spaces. One that begins with - may be unavailable.",
		In:   func(c *Config) Value { return &text{&c.Bind} },
	},
	{
		Name: "dir", Default: "data", Fixed: true,
		Help: "The `directory` for the data, which goes into its subdirectory \"broker\".",
		In:   func(c *Config) Value { return &text{&c.Dir} },
	},
	{
		Name: "requirepass", Secret: true,
		Help: "The `password` of the default user, which clients give with AUTH.",
		In:   func(c *Config) Value { return &optional{&c.RequirePass} },
	},
	{
		Name: "appendfsync", Default: FsyncAlways,
		Help: "The `policy` for syncing writes to disk: always (before each reply), everysec or no. A killed process loses nothing under any of them; a power cut loses nothing under always.",
		In: func(c *Config) Value {
			return &choice{&c.AppendFsync, []string{FsyncEverySecond, FsyncAlways, FsyncNever}}
		},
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
		Name: "loglevel", Default: "notice",
		Help: "The `level` of the log: debug, verbose, notice, warning or nothing.",
		In: func(c *Config) Value {
			return &choice{&c.LogLevel, []string{"debug", "verbose", "notice", "warning", "nothing"}}
		},
	},
}

var processSettings = []Setting{
	{
		Name: "logfile", Fixed: true,
		Help: "The `file` to append the log to, instead of standard error.",
		In:   func(c *Config) Value { return &optional{&c.LogFile} },
	},
	{
		Name: "pidfile", Fixed: true,
		Help: "A `file` that holds the process ID while the server runs.",
		In:   func(c *Config) Value { return &optional{&c.PidFile} },
	},
	{
		Name: "unixsocket", Fixed: true,
		Help: "The `path` of a Unix socket to listen on.",
		In:   func(c *Config) Value { return &optional{&c.UnixSocket} },
	},
	{
		Name: "unixsocketperm", Default: "0", Fixed: true,
		Help: "The `mode` of the Unix socket, in octal. With 0 only the server's user can connect.",
		In:   func(c *Config) Value { return &permissions{&c.UnixSocketPerm} },
	},
}

var clientSettings = []Setting{
	{
		Name: "io-threads", Default: "1", Fixed: true,
		Help: "The `number` of threads that serve clients. One runs all commands. Any others read and write the sockets for it, and do their TLS. It is lowered to one less than the number of cores.",
		In:   func(c *Config) Value { return &number{&c.IOThreads, 1, 128} },
	},
	{
		Name: "maxclients", Default: "10000",
		Help: "The greatest `number` of connections. It is lowered if the process may not open that many files.",
		In:   func(c *Config) Value { return &number{&c.MaxClients, 1, math.MaxUint32} },
	},
	{
		Name: "timeout", Default: "0",
		Help: "The `seconds` after which an idle client is disconnected, unless it is blocked or subscribed. 0 is never.",
		In:   func(c *Config) Value { return &number{&c.Timeout, 0, math.MaxInt32} },
	},
	{
		Name: "tcp-keepalive", Default: "300",
		Help: "The `seconds` of silence after which a new connection's peer is probed. 0 is never.",
		In:   func(c *Config) Value { return &number{&c.TCPKeepAlive, 0, math.MaxInt32} },
	},
	{
		Name: "proto-max-bulk-len", Default: "512mb",
		Help: "The `size` of the largest argument or string.",
		In:   func(c *Config) Value { return &size{&c.MaxBulk, 1 << 20, 512 << 20} },
	},
	{
		Name: "client-query-buffer-limit", Default: "1gb",
		Help: "The `size` of one request, or of a transaction's queued commands, at which a client is disconnected.",
		In:   func(c *Config) Value { return &size{&c.QueryBufferLimit, 1 << 20, math.MaxInt64} },
	},
	{
		Name: "client-output-buffer-limit", Default: "normal 0 0 0 slave 256mb 64mb 60 pubsub 32mb 8mb 60", List: true,
		Help: "The `limits` on a client's unsent output, for each class: the size at which it is disconnected, and a lower size with the seconds for which that may last. 0 is no limit.",
		In:   func(c *Config) Value { return &c.OutputLimits },
	},
	{
		Name: "maxmemory-clients", Default: "25%",
		Help: "The `size` of all clients' buffers together, or a percentage of the machine's memory. Beyond it the largest clients are disconnected. 0 is no limit.",
		In:   func(c *Config) Value { return &c.ClientMemory },
	},
	{
		Name: "tracking-table-max-keys", Default: "1000000",
		Help: "The `number` of keys that CLIENT TRACKING remembers. Beyond it some are invalidated. 0 is no limit.",
		In:   func(c *Config) Value { return &number{&c.TrackingMaxKeys, 0, math.MaxInt64} },
	},
}

var scriptSettings = []Setting{
	{
		Name: "busy-reply-threshold", Alias: "lua-time-limit", Default: "5000",
		Help: "The `milliseconds` after which a script gives other clients BUSY, and can be killed. 0 is never.",
		In:   func(c *Config) Value { return &number{&c.BusyThreshold, 0, math.MaxInt64} },
	},
	{
		Name: "script-max-memory", Default: "10%",
		Help: "The `size` of what a script may hold at a time, and of what it may write in all, or a percentage of the machine's memory. 0 is no limit.",
		In:   func(c *Config) Value { return &c.ScriptMemory },
	},
}

var diagnosticSettings = []Setting{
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
		Name: "latency-tracking-info-percentiles", Default: "50 99 99.9", List: true,
		Help: "The `percentiles` of those histograms that INFO shows.",
		In:   func(c *Config) Value { return &c.LatencyPercentiles },
	},
	{
		Name: "enable-debug-command", Default: "no", Fixed: true,
		Help: "`Who` may use DEBUG: no (nobody), yes or local.",
		In:   func(c *Config) Value { return &choice{&c.DebugCommand, []string{"no", "yes", "local"}} },
	},
}
