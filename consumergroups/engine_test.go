package consumergroups_test

import (
	"fmt"
	"testing"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// direct runs commands on an engine without a server, so that a test has the clock and the checkpoints
// in its hands.
type direct struct {
	testing.TB
	*engine.Engine
	dir      string
	config   config.Config
	commands *command.Table[*keyspace.Call]
	call     keyspace.Call
}

type unobserved struct{}

func (unobserved) Publish(_, _ []byte) {}
func (unobserved) Touched([]byte)      {}
func (unobserved) Flushed()            {}

func openDirect(tb testing.TB) *direct {
	d := &direct{TB: tb, dir: tb.TempDir(), config: config.Default(), commands: command.NewTable(engine.Families...)}
	d.config.AppendFsync = config.FsyncNever
	d.open(1_800_000_000_000)
	tb.Cleanup(d.close)
	return d
}

func (d *direct) open(now int64) {
	e, err := engine.Open(storage.Options{Dir: d.dir}, &d.config, unobserved{})
	if d.Engine = e; err != nil {
		d.Fatal(err)
	}
	d.Keyspace.Now = now
	d.call = keyspace.Call{Reply: &resp.Writer{}, DB: d.Keyspace.DB(0)}
}

func (d *direct) close() {
	if d.Engine == nil {
		return
	}
	if err := d.Store.Close(); err != nil {
		d.Error(err)
	}
}

// words makes a command of anything that prints.
func words(args ...any) [][]byte {
	all := make([][]byte, len(args))
	for i, arg := range args {
		all[i] = fmt.Append(nil, arg)
	}
	return all
}

// try executes a command, and leaves its reply in the writer.
func (d *direct) try(words [][]byte) error {
	entry, err := d.commands.Resolve(words)
	if err != nil {
		return err
	}
	d.call.Reply.Discard(d.call.Reply.Len())
	d.call.Args = words
	return d.call.Run(entry.Run)
}

func (d *direct) run(words [][]byte) {
	if err := d.try(words); err != nil {
		d.Fatalf("%q: %v", words, err)
	}
}

// do returns a command's reply as it would be sent.
func (d *direct) do(args ...any) string {
	d.run(words(args...))
	return string(d.call.Reply.Drain(nil))
}
