// Package scripting runs Lua for clients: the scripts of EVAL, and the functions of FCALL.
//
// It keeps scripts and libraries, gives them the redis API, and converts between Lua's values and replies.
// What a script's commands may do, and how they run, is up to the Host. They record themselves in the
// journal, so a script's text is never replayed.
package scripting

import (
	"github.com/rs/zerolog"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

// Host is the server in which scripts run, on behalf of the client whose command is being executed.
type Host interface {
	// Announce says that a request is about to run its script.
	Announce(words [][]byte)
	// Execute runs a command of the script, and leaves its reply or its refusal on the tape.
	// An error ends the script.
	Execute(run *Run, words [][]byte, reply *resp.Tape) error
	// Poll is called regularly while a script runs. An error ends the script.
	Poll(run *Run) error
	// Allows reports whether the client's user may run a command.
	Allows(words [][]byte) (bool, error)
	// MemoryLimit is how many bytes a script may use.
	MemoryLimit() int
}

// Call is one of this package's commands being executed.
type Call struct {
	// Args has the command's name and its arguments, which are valid until the handler returns.
	Args  [][]byte
	Reply *resp.Writer
	// DB is the client's database. It is nil in the middle of a script.
	DB *keyspace.DB
	*Engine
}

// Engine has the scripts and the libraries. Only the goroutine that executes commands may use it.
type Engine struct {
	// Evicted counts the scripts that the cache has dropped to make room.
	Evicted int64

	host      Host
	log       zerolog.Logger
	cache     cache
	libraries *Libraries

	// Each kind has a Lua of its own, from its first use on. Nothing outlasts a run in that of scripts.
	forScripts, forFunctions *sandbox

	run     Run
	running bool
	words   [][]byte
	tape    resp.Tape
	loading *library // whose code runs, and may register functions
	// pending are the libraries of a FUNCTION RESTORE or LOAD whose code has run, and that are yet to be added.
	pending []*library
}

// New returns an Engine for the libraries that a store keeps.
func New(host Host, libraries *Libraries, log zerolog.Logger) *Engine {
	return &Engine{host: host, log: log, libraries: libraries}
}

// Stats are figures for INFO.
type Stats struct {
	Scripts, Libraries, Functions int
	// The sizes of their compiled code.
	ScriptBytes, LibraryBytes int64
}

// Stats returns the present figures.
func (e *Engine) Stats() Stats {
	stats := Stats{
		Scripts: len(e.cache.scripts), ScriptBytes: int64(e.cache.bytes),
		Functions: len(e.functions()), Libraries: len(e.libraries.byName),
	}
	for _, l := range e.libraries.byName {
		stats.LibraryBytes += int64(l.size)
	}
	return stats
}

// FlagsFor adds to the flags of a Scripted command what its script has declared, and takes Scripted away
// if it cannot write.
func (e *Engine) FlagsFor(name string, flags command.Flags, words [][]byte) command.Flags {
	var declared scriptFlags
	switch name {
	case "eval":
		declared, _, _ = parseShebang(words[1])
	case "evalsha":
		if s := e.cache.find(words[1]); s != nil {
			declared = s.flags
		}
	case "fcall":
		if f := e.function(words[1]); f != nil {
			declared = f.flags
		}
	}
	switch {
	case flags.Has(command.ReadOnly) || declared.has(noWrites):
		return flags &^ command.Scripted
	case declared.has(allowOOM):
		return flags | command.Write
	case declared.has(hasFlags):
		return flags | command.Write | command.DenyOOM
	}
	return flags
}
