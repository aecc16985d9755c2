// Package enginetest runs commands in the test's own process, without a server. The clock, the timers and the
// checkpoints move only when the test says so, and it can see a panic and count allocations.
package enginetest

import (
	"errors"
	"testing"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// Engine is an engine on a directory of its own, which is closed when the test ends.
type Engine struct {
	*engine.Engine
	// Settings may be changed. What the store goes by takes effect with Reconfigure.
	Settings config.Config
	// Call is that of every command.
	keyspace.Call

	tb       testing.TB
	dir      string
	commands *command.Table[*keyspace.Call]
}

// Open returns an engine without keys, which never syncs.
func Open(tb testing.TB) *Engine {
	e := &Engine{Settings: config.Default(), tb: tb, dir: tb.TempDir(), commands: command.NewTable(engine.Families...)}
	e.Settings.AppendFsync = config.FsyncNever
	e.open(1_800_000_000_000)
	tb.Cleanup(e.close)
	return e
}

func (e *Engine) open(now int64) {
	var err error
	if e.Engine, err = engine.Open(storage.Options{Dir: e.dir}, &e.Settings, engine.Unobserved{}); err != nil {
		e.tb.Fatal(err)
	}
	e.Keyspace.Now = now
	e.Call = keyspace.Call{Reply: &resp.Writer{}, DB: e.Keyspace.DB(0)}
}

func (e *Engine) close() {
	if e.Engine == nil {
		return
	}
	if err := e.Store.Close(); err != nil {
		e.tb.Error(err)
	}
}

// Restart opens the directory again after a clean stop, at the same time of day.
func (e *Engine) Restart() {
	e.close()
	e.open(e.Keyspace.Now)
}

// Crash is Restart without a last checkpoint.
func (e *Engine) Crash() {
	e.Store.Flush()
	cause := errors.New("the test pulls the plug")
	e.Store.Abandon(cause)
	if err := e.Store.Close(); !errors.Is(err, cause) {
		e.tb.Fatal(err)
	}
	e.open(e.Keyspace.Now)
}

// Try executes a command. Its reply takes the place of the last one in Call.Reply.
func (e *Engine) Try(words [][]byte) error {
	entry, err := e.commands.Resolve(words)
	if err != nil {
		return err
	}
	e.Reply.Discard(e.Reply.Len())
	e.Args = words
	return e.Call.Run(entry.Run)
}

// Run is Try for a command that must succeed.
func (e *Engine) Run(words [][]byte) {
	if err := e.Try(words); err != nil {
		e.tb.Fatalf("%q: %v", words, err)
	}
}

// LastReply takes the last reply, as it would be sent.
func (e *Engine) LastReply() string { return string(e.Reply.Drain(nil)) }
