package rdb_test

import (
	"testing"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// local runs commands inside the test's process, where it can see a panic and count allocations.
type local struct {
	keyspace.Call
	store    *storage.Store
	commands *command.Table[*keyspace.Call]
}

func (*local) Publish(_, _ []byte) {}
func (*local) Touched([]byte)      {}
func (*local) Flushed()            {}

func openLocal(tb testing.TB) *local {
	l, cfg := &local{commands: command.NewTable(engine.Families...)}, config.Default()
	cfg.AppendFsync = config.FsyncNever
	e, err := engine.Open(storage.Options{Dir: tb.TempDir()}, &cfg, l)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { e.Store.Close() })
	e.Keyspace.Now = 1_800_000_000_000
	l.store, l.Call = e.Store, keyspace.Call{Reply: &resp.Writer{}, DB: e.Keyspace.DB(0)}
	return l
}

// do returns a command's reply as it would be sent.
func (l *local) do(args ...string) (string, error) {
	l.Args = nil
	for _, arg := range args {
		l.Args = append(l.Args, []byte(arg))
	}
	entry, err := l.commands.Resolve(l.Args)
	if err == nil {
		err = l.Run(entry.Run)
	}
	return string(l.Reply.Drain(nil)), err
}

// make leaves a sample at "k", and returns its entry.
func (l *local) make(tb testing.TB, s sample) keyspace.Entry {
	for _, args := range append([][]string{{"DEL", "k"}}, s.commands...) {
		if _, err := l.do(args...); err != nil {
			tb.Fatalf("%s: %v", s.name, err)
		}
	}
	entry, _ := l.DB.Peek([]byte("k"))
	return entry
}
