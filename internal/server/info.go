package server

import (
	"fmt"
	"math/bits"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/host"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/version"
)

// report is the text of INFO.
type report struct{ strings.Builder }

func (r *report) add(name string, value any) {
	if set, ok := value.(bool); ok {
		value = map[bool]int{true: 1}[set]
	}
	fmt.Fprintf(r, "%s:%s\r\n", name, oneLine.Replace(fmt.Sprint(value)))
}

// A path could hold a line end.
var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (r *report) addFraction(name string, value float64) { r.add(name, fmt.Sprintf("%.2f", value)) }

func (r *report) addSize(name string, bytes int64) {
	r.add(name, bytes)
	size, unit := float64(bytes), 0
	for ; size >= 1024 && unit < 4; unit++ {
		size /= 1024
	}
	r.add(name+"_human", fmt.Sprintf("%.*f%c", min(2*unit, 2), size, "BKMGT"[unit]))
}

var infoSections = []struct {
	title     string
	byDefault bool
	write     func(*Server, *report)
}{
	{"Server", true, (*Server).infoServer},
	{"Clients", true, (*Server).infoClients},
	{"Memory", true, (*Server).infoMemory},
	{"Persistence", true, (*Server).infoPersistence},
	{"Stats", true, (*Server).infoStats},
	{"Replication", true, (*Server).infoReplication},
	{"CPU", true, (*Server).infoCPU},
	{"Hotkeys", true, (*Server).infoHotkeys},
	{"Modules", true, func(*Server, *report) {}},
	{"Commandstats", false, (*Server).infoCommands},
	{"Errorstats", true, (*Server).infoErrors},
	{"Latencystats", false, (*Server).infoLatency},
	{"Cluster", true, func(_ *Server, r *report) { r.add("cluster_enabled", false) }},
	{"Keyspace", true, (*Server).infoKeyspace},
}

func (c *client) info() error {
	c.seesData()
	asked := func(name string) bool {
		return slices.ContainsFunc(c.call.Args[1:], func(arg []byte) bool { return strings.EqualFold(string(arg), name) })
	}
	var r report
	for _, section := range infoSections {
		if section.byDefault && (len(c.call.Args) == 1 || asked("default")) || asked(section.title) || asked("all") || asked("everything") {
			if r.Len() > 0 {
				r.WriteString("\r\n")
			}
			r.WriteString("# " + section.title + "\r\n")
			section.write(c.server, &r)
		}
	}
	c.out.Text(r.String())
	return nil
}

func (s *Server) infoServer(r *report) {
	r.add("redis_version", version.Redis)
	r.add("broker_version", version.Broker)
	r.add("redis_mode", "standalone")
	r.add("os", runtime.GOOS+" "+runtime.GOARCH)
	r.add("arch_bits", bits.UintSize)
	r.add("go_version", runtime.Version())
	r.add("process_id", os.Getpid())
	r.add("run_id", s.runID)
	r.add("tcp_port", s.config.Port)
	r.add("server_time_usec", (s.epoch + s.now).Microseconds())
	r.add("uptime_in_seconds", seconds(s.now))
	r.add("uptime_in_days", int64(s.now/(24*time.Hour)))
	r.add("hz", int64(time.Second/sweepInterval))
	r.add("configured_hz", int64(time.Second/sweepInterval))
	executable, _ := os.Executable() // empty if unknown
	r.add("executable", executable)
	r.add("config_file", s.config.File)
	r.add("io_threads_active", s.ioLoops() > 0)
	r.add("goroutines", runtime.NumGoroutine())
	r.add("clock_jumps", s.jumps)
}

func (s *Server) infoClients(r *report) {
	var blocked, withTimeout, subscribers, watchers, largestInput, largestOutput int
	for _, c := range s.clients {
		if c.isBlocked() {
			blocked++
		}
		if c.wait.active() && c.wait.deadline != 0 {
			withTimeout++
		}
		if c.subscriber.Subscribed() {
			subscribers++
		}
		watchers += min(c.transaction.watcher.Len(), 1)
		largestInput, largestOutput = max(largestInput, cap(c.buffer)), max(largestOutput, c.out.Len())
	}
	r.add("connected_clients", len(s.clients))
	r.add("cluster_connections", 0)
	r.add("maxclients", s.config.MaxClients)
	r.add("client_recent_max_input_buffer", largestInput)
	r.add("client_recent_max_output_buffer", largestOutput)
	r.add("blocked_clients", blocked)
	r.add("tracking_clients", len(s.tracking.clients))
	r.add("pubsub_clients", subscribers)
	r.add("watching_clients", watchers)
	r.add("clients_in_timeout_table", withTimeout)
	r.add("total_watched_keys", s.Keyspace.WatchedKeys())
	waited, orLoss := s.Keyspace.WaitedKeys()
	r.add("total_blocking_keys", waited)
	r.add("total_blocking_keys_on_nokey", orLoss)
}

func (s *Server) infoStats(r *report) {
	channels, patterns, shardChannels := s.hub.Counts()
	r.add("total_connections_received", s.stats.connections)
	r.add("total_commands_processed", s.stats.commandCount)
	r.add("instantaneous_ops_per_sec", int64(s.stats.commandRate.perSecond))
	r.add("total_net_input_bytes", s.stats.bytesIn)
	r.add("total_net_output_bytes", s.stats.bytesOut)
	r.addFraction("instantaneous_input_kbps", s.stats.inputRate.perSecond/1024)
	r.addFraction("instantaneous_output_kbps", s.stats.outputRate.perSecond/1024)
	r.add("rejected_connections", s.stats.rejectedConnections)
	r.add("expired_subkeys", s.Keyspace.Stats.ExpiredSubkeys)
	r.add("uncaptured_notifications", s.Keyspace.Stats.Uncaptured)
	r.add("expired_keys", s.Keyspace.Stats.Expired)
	r.add("evicted_clients", s.stats.evictedClients)
	r.add("keyspace_hits", s.Keyspace.Stats.Hits)
	r.add("keyspace_misses", s.Keyspace.Stats.Misses)
	r.add("pubsub_channels", channels)
	r.add("pubsub_patterns", patterns)
	r.add("pubsubshard_channels", shardChannels)
	r.add("migrate_cached_sockets", rdb.IdleLinks())
	r.add("latest_fork_usec", 0) // it never forks
	s.infoSyncs(r)
	s.infoEviction(r)
	s.infoCache(r)
	r.add("evicted_scripts", s.scripts.Evicted)
	s.infoAccess(r)
	s.infoTraffic(r)
	r.add("tracking_total_keys", len(s.tracking.readers))
	r.add("tracking_total_items", s.tracking.reads)
	r.add("tracking_total_prefixes", len(s.tracking.broadcasts))
	r.add("total_error_replies", s.stats.errorReplies)
	r.add("total_reads_processed", s.stats.reads)
	r.add("total_writes_processed", s.stats.writes)
	r.add("slowlog_commands_count", s.stats.slow.count)
	r.addFraction("slowlog_commands_time_ms_max", s.stats.slow.longest.Seconds()*1e3)
	r.addFraction("slowlog_commands_time_ms_sum", s.stats.slow.sum.Seconds()*1e3)
	r.add("client_query_buffer_limit_disconnections", s.stats.inputLimitDisconnections)
	r.add("client_output_buffer_limit_disconnections", s.stats.outputLimitDisconnections)
}

func (s *Server) infoCPU(r *report) {
	user, system := host.CPUTime()
	r.add("used_cpu_sys", fmt.Sprintf("%.6f", system.Seconds()))
	r.add("used_cpu_user", fmt.Sprintf("%.6f", user.Seconds()))
	r.add("used_cpu_sys_children", "0.000000") // it starts no processes
	r.add("used_cpu_user_children", "0.000000")
}

func (s *Server) infoKeyspace(r *report) {
	for i := range config.Databases {
		if db := s.Keyspace.DB(i); db.Len() > 0 {
			r.add(fmt.Sprint("db", i), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d",
				db.Len(), db.Expiring(), db.AverageTTL(), db.WithExpiringFields()))
		}
	}
}
