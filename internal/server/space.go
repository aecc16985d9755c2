package server

import (
	"cmp"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/internal/scripting"
)

// neededToDrain are the commands that can need memory, but which workers use to take jobs. They add next to
// nothing to the disk, and a backlog could not drain without them.
var neededToDrain = []string{"lmove", "blmove", "rpoplpush", "brpoplpush", "xgroup|create", "xgroup|createconsumer"}

func addsData(cmd *entry, flags command.Flags) bool {
	return flags.Has(command.DenyOOM) && !slices.Contains(neededToDrain, cmd.Name)
}

func sizeOf(args [][]byte) (size int) {
	for _, arg := range args {
		size += len(arg) + 1
	}
	return size
}

// saysItsSize is false for the commands whose few words can make much data.
func saysItsSize(cmd *entry) bool {
	return cmd.Name != "copy" && cmd.Name != "setrange" && cmd.Name != "setbit"
}

// unsaidSize estimates the data that a few words can make. Less than 1 MB is not worth knowing.
func (c *client) unsaidSize(cmd *entry, args [][]byte) int {
	const trifle = 1 << 20
	sizeOfKey := func() int {
		c.seesData()
		described, _ := c.call.DB.Describe(args[1])
		return described.Memory
	}
	var size int
	switch cmd.Name {
	case "copy":
		size = sizeOfKey()
	case "setrange", "setbit":
		offset, _ := command.Int(args[2]) // the handler reports a bad one
		if cmd.Name == "setbit" {
			offset /= 8
		}
		if offset >= trifle && offset < c.server.config.MaxBulk {
			size = int(offset) - sizeOfKey()
		}
	}
	if size < trifle {
		return 0
	}
	return size
}

// checkSpace refuses a request that would write, or queue a write, when there is no room for it. A script
// that has not said whether it adds data is refused only once it tries.
func (c *client) checkSpace(cmd *entry, flags command.Flags, args [][]byte) error {
	s := c.server
	if s.roomy && saysItsSize(cmd) || !(flags | c.wouldRun(cmd, flags)).Has(command.Write|command.DenyOOM) {
		return nil
	}
	adds := addsData(cmd, flags) || cmd.Name == "exec" && slices.ContainsFunc(c.transaction.queued, func(q queuedCommand) bool {
		return addsData(q.command, s.flagsFor(q.command, q.args))
	})
	return c.findSpace(cmd, args, c.transaction.size+sizeOf(args), adds)
}

// checkSpaceInScript lets a script that has begun to write finish, as long as it can be recorded at all.
func (c *client) checkSpaceInScript(run *scripting.Run, cmd *entry, words [][]byte) error {
	s, size := c.server, run.Written+sizeOf(words)
	if s.hasAmpleRoom(size) && saysItsSize(cmd) {
		return nil
	}
	return c.findSpace(cmd, words, size, run.Written == 0 && !run.AllowOOM && addsData(cmd, s.flagsFor(cmd, words)))
}

func (s *Server) hasAmpleRoom(size int) bool { return !s.journalFull && s.Store.Ample(size) }

// findSpace takes the size of a command's words, with those before it in its transaction.
func (c *client) findSpace(cmd *entry, args [][]byte, size int, addsData bool) error {
	s, unsaid := c.server, c.unsaidSize(cmd, args)
	size += unsaid
	if short := s.Store.CanRecord(size); short != "" || s.journalFull {
		return command.Error("NOSPACE not enough " + cmp.Or(short, "disk space") + " to record this write.")
	}
	if short := s.Store.CanAdd(size); short != "" && addsData {
		return command.Error("NOSPACE short of " + short + ": writes that add data are refused until there is more. Reads, pops, acks and deletes go on.")
	}
	s.Store.Expect(unsaid)
	return nil
}

// mayRecord reports whether keys may expire, be evicted and ring in this round. While the journal is full,
// overdue keys are only hidden, and so no write may run until this has seen room again.
func (s *Server) mayRecord() bool {
	if full := s.Store.CanRecord(0) != ""; full || s.journalFull {
		s.journalFull = full
		s.reviewExpiry()
	}
	return !s.pause.active() && !s.readOnly && !s.journalFull
}

func (s *Server) infoSpace(r *report) {
	space := s.Store.Space()
	r.add("disk_shortage", cmp.Or(space.Short, "none"))
	r.add("disk_checkpoint_stuck", space.Stuck)
	r.add("disk_capacity_bytes", space.Capacity)
	r.add("disk_free_bytes", space.Free)
	r.add("disk_reserve_bytes", space.Reserve)
	r.add("disk_ballast_bytes", space.Ballast)
	r.add("disk_free_inodes", space.Inodes)
	r.add("store_bytes", space.Stored)
	r.add("store_dead_bytes", space.Dead)
	r.add("store_reclaimed_bytes", space.Reclaimed)
	r.add("store_moved_bytes", space.Moved)
	r.add("store_files", space.Files)
	r.add("store_max_files", space.MaxFiles)
}
