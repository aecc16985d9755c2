package server

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/host"
	"example.org/broker/internal/version"
	"example.org/broker/storage"
)

// report is the text of INFO.
type report struct{ strings.Builder }

func (r *report) add(name string, value any) {
	if set, ok := value.(bool); ok {
		value = map[bool]int{true: 1}[set]
	}
	// A path could hold a line end.
	fmt.Fprintf(r, "%s:%s\r\n", name, strings.NewReplacer("\r", " ", "\n", " ").Replace(fmt.Sprint(value)))
}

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
	{"Commandstats", false, (*Server).infoCommands},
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
	r.add("go_version", runtime.Version())
	r.add("process_id", os.Getpid())
	r.add("run_id", s.runID)
	r.add("tcp_port", s.config.Port)
	r.add("server_time_usec", (s.epoch + s.now).Microseconds())
	r.add("uptime_in_seconds", int64(s.now/time.Second))
	r.add("uptime_in_days", int64(s.now/(24*time.Hour)))
}

func (s *Server) infoClients(r *report) {
	var subscribers, watchers int
	for _, c := range s.clients {
		if c.subscriber.Subscribed() {
			subscribers++
		}
		watchers += min(c.transaction.watcher.Len(), 1)
	}
	r.add("connected_clients", len(s.clients))
	r.add("maxclients", s.config.MaxClients)
	r.add("blocked_clients", s.blocked)
	r.add("pubsub_clients", subscribers)
	r.add("watching_clients", watchers)
	r.add("total_blocking_keys", s.Keyspace.WaitedKeys())
}

func (s *Server) infoPersistence(r *report) {
	stats := s.Store.Stats()
	r.add("loading", false)
	r.add("aof_enabled", true)
	r.add("rdb_bgsave_in_progress", stats.Checkpointing)
	r.add("rdb_last_save_time", stats.LastCheckpoint.Unix())
	r.add("store_id", s.Store.ID())
	r.add("store_format", storage.Format)
	r.add("journal_bytes", stats.JournalBytes)
	r.add("journal_batches", stats.Batches)
	r.add("checkpoints", stats.Checkpoints)
	r.add("checkpoint_bytes", stats.CheckpointBytes)
	r.add("writers_waiting_for_checkpoint", s.paused.len())
}

func (s *Server) infoStats(r *report) {
	channels, patterns, shardChannels := s.hub.Counts()
	r.add("total_connections_received", s.stats.connections)
	r.add("total_commands_processed", s.stats.commandCount)
	r.add("instantaneous_ops_per_sec", s.stats.commandRate)
	r.add("total_net_input_bytes", s.stats.bytesIn)
	r.add("total_net_output_bytes", s.stats.bytesOut)
	r.add("rejected_connections", s.stats.rejectedConnections)
	r.add("expired_keys", s.Keyspace.Stats.Expired)
	r.add("evicted_clients", s.stats.evictedClients)
	r.add("keyspace_hits", s.Keyspace.Stats.Hits)
	r.add("keyspace_misses", s.Keyspace.Stats.Misses)
	r.add("pubsub_channels", channels)
	r.add("pubsub_patterns", patterns)
	r.add("pubsubshard_channels", shardChannels)
	s.infoEviction(r)
	s.infoAccess(r)
	r.add("total_error_replies", s.stats.errorReplies)
	r.add("client_query_buffer_limit_disconnections", s.stats.inputLimitDisconnections)
	r.add("client_output_buffer_limit_disconnections", s.stats.outputLimitDisconnections)
}

func (s *Server) infoReplication(r *report) {
	r.add("role", "master")
	r.add("connected_slaves", 0)
}

func (s *Server) infoCPU(r *report) {
	user, system := host.CPUTime()
	r.add("used_cpu_sys", fmt.Sprintf("%.6f", system.Seconds()))
	r.add("used_cpu_user", fmt.Sprintf("%.6f", user.Seconds()))
}

func (s *Server) infoCommands(r *report) {
	for i, stats := range s.stats.commands {
		if stats.calls+stats.rejected > 0 {
			r.add("cmdstat_"+s.commands.All[i].Name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				stats.calls, stats.time.Microseconds(), stats.time.Seconds()*1e6/float64(max(stats.calls, 1)), stats.rejected, stats.failed))
		}
	}
}

func (s *Server) infoKeyspace(r *report) {
	for i := range config.Databases {
		if db := s.Keyspace.DB(i); db.Len() > 0 {
			r.add(fmt.Sprint("db", i), fmt.Sprintf("keys=%d,expires=%d", db.Len(), db.Expiring()))
		}
	}
}
