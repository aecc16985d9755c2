package server

import (
	"example.org/broker/internal/command"
	"example.org/broker/storage"
)

var persistenceCommands = family{Group: "server", Commands: []def{
	{
		Name: "save", Summary: "Writes a checkpoint while all clients wait. Durability never needs it.",
		Arity: 1, Flags: command.Admin | command.NoScript | command.NoMulti, Run: (*client).save,
	},
	{
		Name: "bgsave", Syntax: "[SCHEDULE]", Summary: "Starts a checkpoint, after the one that may be running.",
		Arity: -1, Flags: command.Admin | command.NoScript, Run: (*client).bgsave,
	},
	{
		Name: "bgrewriteaof", Summary: "Starts a checkpoint, as BGSAVE does.",
		Arity: 1, Flags: command.Admin | command.NoScript, Run: (*client).bgrewriteAOF,
	},
	{
		Name: "lastsave", Summary: "Tells the Unix time of the last checkpoint.",
		Arity: 1, Flags: command.Loading | command.Stale | command.Fast | command.Dangerous, Category: "admin", Run: (*client).lastSave,
	},
}}

func (c *client) bgsave() error {
	if args := c.call.Args; len(args) > 2 || len(args) == 2 && !command.Is(args[1], "SCHEDULE") {
		return command.ErrSyntax
	}
	return c.requestCheckpoint("Background saving")
}

func (c *client) bgrewriteAOF() error {
	return c.requestCheckpoint("Background append only file rewriting")
}

func (c *client) requestCheckpoint(calledInRedis string) error {
	c.server.unsavedChanges()
	c.server.Store.RequestCheckpoint()
	if c.transaction.open {
		c.out.Status(calledInRedis + " scheduled")
	} else {
		c.out.Status(calledInRedis + " started")
	}
	return nil
}

func (c *client) lastSave() error {
	c.out.Int64(c.server.Store.Stats().LastCheckpoint.Unix())
	return nil
}

// savePoint follows how many of the commands that changed something the checkpoints hold.
type savePoint struct {
	checkpoints    int64
	changes, saved int64
	beforeNext     int64 // the changes at a moment before the next checkpoint began
}

// unsavedChanges counts the changes that only the journal holds. It may count too many by those that
// were made between its last call and the start of a checkpoint.
func (s *Server) unsavedChanges() int64 {
	p, stats := &s.savePoint, s.Store.Stats()
	if stats.JournalBytes == 0 && s.Store.Latest() == s.Store.Committed() {
		p.beforeNext = p.changes
	}
	if stats.Checkpoints != p.checkpoints {
		p.checkpoints, p.saved = stats.Checkpoints, p.beforeNext
	}
	if !stats.Checkpointing {
		p.beforeNext = p.changes
	}
	return p.changes - p.saved
}

func (s *Server) infoPersistence(r *report) {
	stats := s.Store.Stats()
	r.add("loading", false)
	r.add("async_loading", false)
	r.add("rdb_changes_since_last_save", s.unsavedChanges())
	r.add("rdb_bgsave_in_progress", stats.Checkpointing)
	r.add("rdb_last_save_time", stats.LastCheckpoint.Unix())
	r.add("rdb_saves", stats.Checkpoints)
	r.add("aof_enabled", true)
	r.add("aof_rewrite_in_progress", stats.Checkpointing)
	r.add("aof_rewrite_scheduled", false)
	r.add("aof_current_size", stats.JournalBytes)
	for _, name := range []string{"rdb_last_bgsave_status", "aof_last_bgrewrite_status", "aof_last_write_status"} {
		r.add(name, "ok") // a failure stops the server
	}
	r.add("store_id", s.Store.ID())
	r.add("store_format", storage.Format)
	r.add("journal_bytes", stats.JournalBytes)
	r.add("journal_batches", stats.Batches)
	r.add("journal_write_usec", stats.WriteTime.Microseconds())
	r.add("checkpoints", stats.Checkpoints)
	r.add("checkpoint_bytes", stats.CheckpointBytes)
	s.infoDurations(r)
	r.add("writers_waiting_for_checkpoint", s.paused.len())
	s.infoSpace(r)
}
