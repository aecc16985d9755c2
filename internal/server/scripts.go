package server

import (
	"errors"
	"math"
	"strings"
	"time"

	"example.org/broker/internal/acl"
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/scripting"
)

const (
	errUnknownInScript   command.Error = "ERR Unknown Redis command called from script"
	errArityInScript     command.Error = "ERR Wrong number of args calling Redis command from script"
	errNotForScripts     command.Error = "ERR This Redis command is not allowed from script"
	errScriptIsReadOnly  command.Error = "ERR Write commands are not allowed from read-only scripts."
	errScriptWroteEnough command.Error = "OOM the script has written more than 'script-max-memory'."
)

// scripts is the server's side of scripting. A script's commands run as its caller's own, much as those
// of a transaction do, and so are atomic on disk for the same reason.
type scripts struct {
	*scripting.Engine
	call  scripting.Call
	began time.Duration
	// callerRESP3 keeps the caller's protocol while its Writer answers the script in another.
	callerRESP3 bool
	// outOfMemory is whether eviction failed to make room before the last request that might write.
	outOfMemory bool

	busy       bool // other clients are being served in the middle of a script
	frozenAt   int64
	servedAt   time.Duration
	readBuffer []byte // for them, since the script's request may be in the server's
}

// flagsFor returns a command's flags, with what its script has declared about itself.
func (s *Server) flagsFor(cmd *entry, args [][]byte) command.Flags {
	if cmd.Flags.Has(command.Scripted) {
		return s.scripts.FlagsFor(cmd.Name, cmd.Flags, args)
	}
	if s.isCaptured(cmd, args) {
		return cmd.Flags | capturedFlags
	}
	return cmd.Flags
}

// runOnScripts is how a client runs a handler of package scripting.
func runOnScripts(c *client, handler func(*scripting.Call) error) error {
	s := c.server
	if s.scripts.busy { // what may run now reveals no data, and so need not wait for the script's batch
		return handler(&scripting.Call{Args: c.call.Args, Reply: &c.out, Engine: s.scripts.Engine})
	}
	c.seesData()
	db, canBlock := c.call.DB, c.call.CanBlock
	s.scripts.call = scripting.Call{Args: c.call.Args, Reply: &c.out, DB: db, Engine: s.scripts.Engine}
	s.scripts.began, c.call.CanBlock = s.now, false
	err := handler(&s.scripts.call)
	c.call.Args, c.call.DB, c.call.CanBlock, s.scripts.call = s.scripts.call.Args, db, canBlock, scripting.Call{}
	return err
}

// speaksRESP3 reports the protocol of the client's messages.
func (c *client) speaksRESP3() bool {
	if c.call.InScript {
		return c.server.scripts.callerRESP3
	}
	return c.out.RESP3
}

// scriptHost is the server as the script of its current client sees it.
type scriptHost struct{ *Server }

func (h scriptHost) Announce(words [][]byte) {
	if len(h.monitors) > 0 {
		h.current.showWords(words)
	}
}

func (h scriptHost) MemoryLimit() int {
	if limit := h.config.ScriptMemory.Of(h.memory); limit > 0 {
		return int(limit)
	}
	return math.MaxInt
}

func (h scriptHost) Execute(run *scripting.Run, words [][]byte, reply *resp.Tape) error {
	c := h.current
	h.scripts.callerRESP3 = c.out.RESP3
	c.out.Tape, c.out.RESP3, c.call.InScript = reply, run.RESP3, true
	cmd, err := h.resolve(words)
	if err == nil {
		err = c.admit(run, cmd, words)
	}
	if err == nil {
		h.now = time.Since(h.started) // or the command would be charged with the script's time
		c.run(cmd, words)
	} else {
		if cmd != nil {
			h.stats.commands[cmd.Index].rejected++
		}
		c.replyError(err)
	}
	c.out.Tape, c.out.RESP3, c.call.InScript = nil, h.scripts.callerRESP3, false
	return h.checkStopping(run)
}

func (h scriptHost) resolve(words [][]byte) (*entry, error) {
	switch cmd, err := h.commands.Resolve(words); {
	case err == nil:
		return cmd, nil
	case cmd == nil:
		return nil, errUnknownInScript
	default:
		return cmd, errArityInScript
	}
}

// admit decides whether a script may run a command, and counts it if it writes.
func (c *client) admit(run *scripting.Run, cmd *entry, words [][]byte) error {
	s := c.server
	if cmd.Flags.Has(command.NoScript) {
		return errNotForScripts
	}
	if err := c.checkAccess(cmd, words, nil); err != nil {
		if text, denied := strings.CutPrefix(err.Error(), "NOPERM "); denied {
			return command.Error("ERR ACL failure in script: " + text)
		}
		return err
	}
	switch flags := s.flagsFor(cmd, words); {
	case !flags.Has(command.Write | command.Pausable):
		return nil
	case run.ReadOnly:
		return errScriptIsReadOnly
	case !flags.Has(command.Write):
		return nil
	case s.readOnly:
		return errReadOnly
	case run.Written == 0 && s.checkReplicas(command.Write) != nil:
		return errNoReplicas
	case run.Written > run.MemoryLimit: // the batch stays in memory until the script ends
		return errScriptWroteEnough
	case run.Written == 0 && !run.AllowOOM && flags.Has(command.DenyOOM) && s.config.MaxMemory != 0 && s.scripts.outOfMemory:
		return errOutOfMemory // once it has written, a script may finish
	}
	if err := c.checkSpaceInScript(run, cmd, words); err != nil {
		return err
	}
	for _, word := range words {
		run.Written += len(word) + 1
	}
	return nil
}

func (h scriptHost) Allows(words [][]byte) (bool, error) {
	switch cmd, err := h.resolve(words); {
	case errors.Is(err, errUnknownInScript):
		return false, command.Error("ERR Invalid command passed to redis.acl_check_cmd()")
	case err != nil:
		return false, command.Error("ERR Wrong number of args for redis.acl_check_cmd()")
	default:
		return h.current.check(cmd, words).Reason == acl.Allowed, nil
	}
}

func (s *Server) infoScripts(r *report) {
	stats := s.scripts.Stats()
	r.addSize("used_memory_lua", stats.ScriptBytes)
	r.add("used_memory_vm_eval", stats.ScriptBytes)
	r.add("used_memory_vm_functions", stats.LibraryBytes)
	r.addSize("used_memory_vm_total", stats.ScriptBytes+stats.LibraryBytes)
	r.addSize("used_memory_scripts", stats.ScriptBytes+stats.LibraryBytes)
	r.add("number_of_cached_scripts", stats.Scripts)
	r.add("number_of_functions", stats.Functions)
	r.add("number_of_libraries", stats.Libraries)
}
