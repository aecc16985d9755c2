package metrics

import "net"

var serverFigures = []figure{
	{"connected_clients", 1, "clients", "Connections, among them this scrape's."},
	{"maxclients", 1, "clients_limit", "The setting maxclients."},
	{"blocked_clients", 1, "blocked_clients", "Clients in a blocking command."},
	{"pubsub_clients", 1, "subscribed_clients", "Clients with a subscription."},
	{"pubsub_channels", 1, "channels", "Channels with subscribers."},
	{"pubsub_patterns", 1, "channel_patterns", "Patterns with subscribers."},
	{"total_connections_received", 1, "connections_total", "Connections accepted."},
	{"rejected_connections", 1, "rejected_connections_total", "Connections refused."},
	{"client_output_buffer_limit_disconnections", 1, "slow_client_disconnections_total", "Clients dropped for leaving too much unread."},
	{"acl_access_denied_auth", 1, "failed_logins_total", "Wrong passwords."},
	{"total_net_input_bytes", 1, "received_bytes_total", "Bytes from clients."},
	{"total_net_output_bytes", 1, "sent_bytes_total", "Bytes to clients."},
	{"total_messages_in", 1, "messages_in_total", "Messages pushed, added or published."},
	{"total_messages_out", 1, "messages_out_total", "Messages popped, leased, read or sent to a subscriber."},
	{"slowlog_commands_count", 1, "slow_commands_total", "Commands that entered the slow log."},
	{"keyspace_hits", 1, "keyspace_hits_total", "Reads that found their key."},
	{"keyspace_misses", 1, "keyspace_misses_total", "Reads that did not find their key."},
	{"expired_keys", 1, "expired_keys_total", "Keys that expired."},
	{"evicted_keys", 1, "evicted_keys_total", "Keys evicted under maxmemory."},

	{"used_memory", 1, "memory_used_bytes", "The memory that counts against maxmemory."},
	{"maxmemory", 1, "memory_limit_bytes", "The setting maxmemory, or 0 for none."},
	{"used_memory_rss_anon", 1, "memory_anonymous_bytes", "The resident memory that the kernel cannot take back."},
	{"mem_clients_normal", 1, "memory_clients_bytes", "The buffers of clients."},
	{"mem_segment_cache", 1, "cache_bytes", "The stored parts of lists and streams that are in memory."},
	{"cache_loads", 1, "cache_loads_total", "Chunks read from the disk."},
	{"cache_misses", 1, "cache_misses_total", "Times that a command was put off for a read from the disk."},
	{"cache_failed_loads", 1, "cache_failed_loads_total", "Chunks that could not be read."},

	{"disk_capacity_bytes", 1, "disk_capacity_bytes", "The size of the data's filesystem."},
	{"disk_free_bytes", 1, "disk_free_bytes", "The free space on it."},
	{"disk_reserve_bytes", 1, "disk_reserve_bytes", "The free space below which writes that add data are refused."},
	{"disk_free_inodes", 1, "disk_free_inodes", "The files that can still be made on it."},
	{"store_bytes", 1, "store_bytes", "The space that checkpoints take."},
	{"store_dead_bytes", 1, "store_dead_bytes", "The part of that which is yet to be freed."},
	{"journal_bytes", 1, "journal_bytes", "The journal that a restart would replay."},
	{"checkpoints", 1, "checkpoints_total", "Checkpoints finished."},
	{"checkpoint_bytes", 1, "checkpoint_written_bytes_total", "Bytes written by checkpoints."},
	{"checkpoint_last_usec", micro, "checkpoint_last_duration_seconds", "The time that the last checkpoint took."},
	{"rdb_last_save_time", 1, "checkpoint_last_timestamp_seconds", "When the last checkpoint ended, or else the broker started."},
	{"rdb_bgsave_in_progress", 1, "checkpoint_running", "Whether a checkpoint is under way."},
	{"disk_checkpoint_stuck", 1, "checkpoint_stuck", "Whether a checkpoint waits for room on the disk."},
	{"writers_waiting_for_checkpoint", 1, "checkpoint_waiting_clients", "Clients whose writes wait for a checkpoint."},

	{"connected_slaves", 1, "replicas", "Replicas or followers that are connected."},
	{"master_repl_offset", 1, "replication_offset", "The place in the replication stream: in bytes, or in a group in entries."},
	{"sync_full", 1, "full_syncs_total", "Full syncs served."},
	{"master_sync_in_progress", 1, "master_syncing", "Whether a full sync from the master is under way."},
	{"master_link_halted", 1, "master_link_halted", "Whether following has stopped for good."},
	{"group_term", 1, "raft_term", "The Raft term."},
	{"group_commit_index", 1, "raft_commit_index", "The last entry known to be committed."},
	{"group_applied_index", 1, "raft_applied_index", "The last entry applied here."},
	{"group_members", 1, "raft_members", "Members of the group."},
}

var (
	databaseFigures = []figure{
		{"keys", 1, "keys", "Keys."},
		{"expires", 1, "expiring_keys", "Keys with an expiry time."},
	}
	commandFigures = []figure{
		{"calls", 1, "commands_total", "Commands run."},
		{"failed_calls", 1, "failed_commands_total", "Commands that ran and answered an error."},
		{"rejected_calls", 1, "rejected_commands_total", "Commands that were not allowed to run."},
	}

	buildInfo    = family{"build_info", "Always 1.", []string{"version", "redis_version"}}
	errorReplies = family{"errors_total", "Error replies, by their first word.", []string{"code"}}
	shortage     = family{"disk_shortage", "Whether writes that add data are refused for want of space, inodes or files.", nil}
	master       = family{"master", "Whether this node is the group's leader, or on its own follows nobody.", nil}
	masterLink   = family{"master_link_up", "Whether the master or the leader is connected.", nil}
	replicaLag   = family{"replica_lag_bytes", "The changes that a replica has not acknowledged.", []string{"replica"}}
	hasLeader    = family{"raft_has_leader", "Whether this node knows of a leader.", nil}
	memberUp     = family{"raft_member_up", "Whether this node reaches a member.", []string{"member"}}
	memberLag    = family{"raft_member_lag_entries", "Committed entries that a member lacks. Only the leader tells.", []string{"member"}}
)

func (s *scrape) addInfo(info fields) {
	s.add(buildInfo, 1, info["broker_version"], info["redis_version"])
	s.addFigures(serverFigures, info, nil)
	s.add(shortage, flag(info["disk_shortage"] != "none"))
	s.addCommitDurations(info)
	info.lines("db", func(db string, line fields) { s.addFigures(databaseFigures, line, []string{"db"}, db) })
	info.lines("cmdstat_", func(name string, line fields) { s.addFigures(commandFigures, line, []string{"command"}, name) })
	info.lines("errorstat_", func(code string, line fields) {
		if line["count"] != "" { // a script's own code may have a colon, which ends the name early
			s.add(errorReplies, line.number("count"), label(code))
		}
	})

	leads := info["role"] == "master"
	if s.add(master, flag(leads)); !leads {
		s.add(masterLink, flag(info["master_link_status"] == "up"))
	}
	if leader, inGroup := info["group_leader"]; inGroup {
		s.add(hasLeader, flag(leader != ""))
		s.addMembers(info, leads)
	} else if leads {
		s.addReplicas(info)
	}
}

func (s *scrape) addMembers(info fields, leads bool) {
	info.lines("member", func(_ string, member fields) {
		if s.add(memberUp, flag(member["state"] != "offline"), label(member["name"])); leads {
			s.add(memberLag, member.number("lag"), label(member["name"]))
		}
	})
}

// addReplicas tells of the slowest, if several give the same address.
func (s *scrape) addReplicas(info fields) {
	lags := map[string]float64{}
	info.lines("slave", func(_ string, replica fields) {
		if replica["state"] == "online" {
			address := net.JoinHostPort(replica["ip"], replica["port"])
			lags[address] = max(lags[address], info.number("master_repl_offset")-replica.number("offset"))
		}
	})
	for address, lag := range lags {
		s.add(replicaLag, lag, label(address))
	}
}
