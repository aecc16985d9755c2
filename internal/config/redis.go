package config

import (
	"slices"
	"strings"
)

// This file has the settings of Redis that the broker lacks. Each is a name, optionally "/" and an
// older name, and optionally "=" and Redis's default.

// Settings that tune what the broker does not have, or does in its own way. Any value is accepted.
var (
	inertNames = []string{
		"activedefrag=no", "active-defrag-cycle-max=25", "active-defrag-cycle-min=1", "active-defrag-ignore-bytes=104857600",
		"active-defrag-max-scan-fields=1000", "active-defrag-threshold-lower=10", "active-defrag-threshold-upper=100",
		"active-expire-effort=1", "activerehashing=yes", "dynamic-hz=yes", "hz=10", "jemalloc-bg-thread=yes", "lookahead=16",
		"lazyfree-lazy-eviction=no", "lazyfree-lazy-expire=no", "lazyfree-lazy-server-del=no", "lazyfree-lazy-user-del=no",
		"lazyfree-lazy-user-flush=no", "list-compress-depth=0", "maxmemory-eviction-tenacity=10", "key-memory-histograms=no",
		"array-slice-size=4096", "array-sparse-kmax=10", "array-sparse-kmin=5", "vset-force-single-threaded-execution=no",
		"slowlog-entry-max-argc=32", "slowlog-entry-max-string-len=128",
		"max-new-connections-per-cycle=10", "max-new-tls-connections-per-cycle=1", "bind-source-addr",

		"crash-log-enabled=yes", "crash-memcheck-enabled=yes", "hide-user-data-from-log=no", "ignore-warnings", "locale-collate",
		"oom-score-adj=no", "oom-score-adj-values=0 200 800", "proc-title-template={title} {listen-addr} {server-mode}",
		"shutdown-on-sigint=default", "shutdown-on-sigterm=default", "shutdown-timeout=10",

		"save", "stop-writes-on-bgsave-error=yes", "rdbcompression=yes", "rdb-del-sync-files=no", "rdb-save-incremental-fsync=yes",
		"sanitize-dump-payload=no", "aof-load-corrupt-tail-max-size=0", "aof-load-truncated=yes", "aof-timestamp-enabled=no",
		"aof-rewrite-incremental-fsync=yes", "aof-use-rdb-preamble=yes", "auto-aof-rewrite-min-size=67108864",
		"auto-aof-rewrite-percentage=100", "no-appendfsync-on-rewrite=no",

		"propagation-error-behavior=ignore", "repl-disable-tcp-nodelay=no", "repl-diskless-load=disabled",
		"repl-diskless-sync=yes", "repl-diskless-sync-delay=5", "repl-diskless-sync-max-replicas=0",
		"replica-announce-ip/slave-announce-ip",
		"replica-announce-port/slave-announce-port=0", "replica-announced=yes", "replica-full-sync-buffer-limit=0",
		"replica-ignore-disk-write-errors=no", "replica-ignore-maxmemory/slave-ignore-maxmemory=yes",
		"replica-lazy-flush/slave-lazy-flush=no", "replica-priority/slave-priority=100", "replica-read-only/slave-read-only=yes",
		"replica-serve-stale-data/slave-serve-stale-data=yes",

		"cluster-allow-pubsubshard-when-down=yes", "cluster-allow-reads-when-down=no", "cluster-allow-replica-migration=yes",
		"cluster-announce-bus-port=0", "cluster-announce-hostname", "cluster-announce-human-nodename", "cluster-announce-ip",
		"cluster-announce-port=0", "cluster-announce-tls-port=0", "cluster-compatibility-sample-ratio=0",
		"cluster-link-sendbuf-limit=0", "cluster-migration-barrier=1", "cluster-node-timeout=15000",
		"cluster-preferred-endpoint-type=ip", "cluster-replica-no-failover/cluster-slave-no-failover=no",
		"cluster-replica-validity-factor/cluster-slave-validity-factor=10", "cluster-require-full-coverage=yes",
		"cluster-slot-migration-handoff-max-lag-bytes=1048576", "cluster-slot-migration-write-pause-timeout=10000",
		"cluster-slot-stats-enabled=no",

		"tls-cluster=no", "tls-prefer-server-ciphers=no", "tls-session-cache-size=20480",
		"tls-session-cache-timeout=300",
	}
	inertFixedNames = []string{
		"daemonize=no", "supervised=no", "always-show-logo=no", "set-proc-title=yes", "disable-thp=yes", "tcp-backlog=511",
		"syslog-enabled=no", "syslog-facility=local0", "syslog-ident=redis",
		"server-cpulist/server_cpulist", "bio-cpulist/bio_cpulist", "bgsave-cpulist/bgsave_cpulist",
		"aof-rewrite-cpulist/aof_rewrite_cpulist", "enable-module-command=no", "enable-protected-configs=no",
		"dbfilename=dump.rdb", "rdbchecksum=yes", "appendfilename=appendonly.aof", "appenddirname=appendonlydir",
		"cluster-config-file=nodes.conf", "cluster-port=0", "tls-dh-params-file",
	}
	inertSecretNames = []string{"tls-client-key-file-pass"}
	inertHiddenNames = []string{
		"io-threads-do-reads=no", "key-load-delay=0", "rdb-key-save-delay=0", "loading-process-events-interval-bytes=2097152",
		"aof-disable-auto-gc=no", "use-exit-on-panic=no", "watchdog-period=0", "lua-enable-deprecated-api=no",
		"lua-replicate-commands=yes", "list-max-ziplist-entries=512", "list-max-ziplist-value=64", "gopher-enabled=no",
	}
)

func inertSettings() []Setting {
	declare := func(names []string, s Setting) (settings []Setting) {
		for _, name := range names {
			s := s.named(name)
			s.In = func(c *Config) Value { return &inert{c, s.Name, s.Default} }
			settings = append(settings, s)
		}
		return settings
	}
	return slices.Concat(
		[]Setting{{Name: "appendonly", Default: "yes", In: func(*Config) Value { return alwaysYes{} }}},
		declare(inertNames, Setting{List: true}),
		declare(inertFixedNames, Setting{List: true, Fixed: true}),
		declare(inertSecretNames, Setting{Secret: true}),
		declare(inertHiddenNames, Setting{Hidden: true}),
	)
}

// unsupportedSettings are those on which safety or data would depend. Only the default is accepted.
func unsupportedSettings() []Setting {
	declare := func(name, reason string, s Setting) Setting {
		s = s.named(name)
		s.List, s.In = true, func(*Config) Value { return unsupported{s.Default, reason} }
		return s
	}
	const ciphers = "the cipher suites cannot be chosen; tls-protocols TLSv1.3 leaves only the newest"
	return []Setting{
		declare("rename-command", "take the command from users with an ACL rule, such as -flushall", Setting{Hidden: true}),
		declare("loadmodule", "modules cannot be loaded; Bloom filters and CL.THROTTLE are built in", Setting{Hidden: true}),
		declare("cluster-enabled=no", "the broker cannot join a Redis Cluster", Setting{}),
		declare("socket-mark-id=0", "sockets cannot be marked", Setting{}),
		declare("tls-ciphers", ciphers, Setting{}),
		declare("tls-ciphersuites", ciphers, Setting{}),
		declare("tls-key-file-pass", "decrypt the key, and protect it by the file's permissions", Setting{Secret: true}),
	}
}

func (s Setting) named(declaration string) Setting {
	s.Name, s.Default, _ = strings.Cut(declaration, "=")
	s.Name, s.Alias, _ = strings.Cut(s.Name, "/")
	return s
}

// hasEffect is false for a setting that is accepted only because Redis has it.
func (s *Setting) hasEffect() bool { return s.Help != "" }

// inert is a value that is only remembered.
type inert struct {
	config        *Config
	name, initial string
}

func (v *inert) String() string {
	if value, given := v.config.inert[v.name]; given {
		return value
	}
	return v.initial
}

func (v *inert) Set(s string) error {
	if v.config.inert == nil {
		v.config.inert = map[string]string{}
	}
	v.config.inert[v.name] = s
	return nil
}

// alwaysYes can be told no, and stays yes.
type alwaysYes struct{}

func (alwaysYes) String() string { return "yes" }

func (alwaysYes) Set(s string) error { return (&boolean{new(bool)}).Set(s) }

type unsupported struct{ only, reason string }

func (v unsupported) String() string { return v.only }

func (v unsupported) Set(s string) error {
	if !strings.EqualFold(s, v.only) {
		return invalid("not supported: " + v.reason)
	}
	return nil
}
