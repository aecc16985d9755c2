package faults

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tidwall/redcon"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/disk"
	"example.org/broker/storage/disk/disktest"
)

// epoch is when the simulated clock starts. Recovery sees the real one, which is earlier.
const epoch = 4_000_000_000_000

// node runs commands on an engine without a server, so that a test has the clock, the commits and the
// checkpoints in its hands.
type node struct {
	*engine.Engine
	call keyspace.Call
}

func open(dir string, fs disk.FS, fsync string) (*node, error) {
	cfg := config.Default()
	cfg.AppendFsync, cfg.CacheSize = fsync, 64<<10
	e, err := engine.Open(storage.Options{Dir: dir, FS: fs, JournalFileSize: 32 << 10}, &cfg, engine.Unobserved{})
	if err != nil {
		return nil, err
	}
	return &node{Engine: e, call: keyspace.Call{Reply: &resp.Writer{}, DB: e.Keyspace.DB(0)}}, nil
}

// do returns the scalars of a command's reply. Only damage is an error: any other is the reply.
func (n *node) do(args ...any) (reply []string, err error) {
	n.call.Args = n.call.Args[:0]
	for _, arg := range args {
		n.call.Args = append(n.call.Args, fmt.Append(nil, arg))
	}
	entry, err := n.Commands().Resolve(n.call.Args)
	if err != nil {
		panic(err)
	}
	defer storage.CatchDamage(&err)
	n.call.Reply.Discard(n.call.Reply.Len())
	if err := n.call.Run(entry.Run); err != nil {
		return []string{"-" + err.Error()}, nil
	}
	_, value := redcon.ReadNextRESP(n.call.Reply.Drain(nil))
	return flatten(nil, value), nil
}

func flatten(into []string, value redcon.RESP) []string {
	if value.Type != redcon.Array {
		return append(into, string(value.Data))
	}
	value.ForEach(func(each redcon.RESP) bool {
		into = flatten(into, each)
		return true
	})
	return into
}

// contents is all that a client can learn, by key and by the command that tells it.
type contents map[aspect][]string

type aspect struct{ key, command string }

// readers read a key of each type. KEY stands for it.
var readers = map[string][][]any{
	"string": {{"GET", "KEY"}},
	"list":   {{"LRANGE", "KEY", 0, -1}, {"QPENDING", "KEY", "COUNT", 1000}},
	"hash":   {{"HGETALL", "KEY"}},
	"set":    {{"SMEMBERS", "KEY"}},
	"zset":   {{"ZRANGE", "KEY", 0, -1, "WITHSCORES"}},
	"stream": {{"XRANGE", "KEY", "-", "+"}, {"XINFO", "STREAM", "KEY", "FULL", "COUNT", 1}, {"XPENDING", "KEY", "g", "-", "+", 100000}, {"QPENDING", "KEY", "COUNT", 1000}},
}

func (n *node) contents() (all contents, err error) {
	defer func(now int64) { n.Keyspace.Now = now }(n.Keyspace.Now)
	n.Keyspace.Now, all = epoch, contents{}
	read := func(key string, args ...any) []string {
		reply, damage := n.do(args...)
		if args[0] == "HGETALL" || args[0] == "SMEMBERS" {
			slices.Sort(reply)
		}
		all[aspect{key, args[0].(string)}], err = reply, cmp.Or(err, damage)
		return reply
	}
	read("", "POLICY", "LIST")
	keys, _ := n.do("KEYS", "*") // it reads nothing from disk
	for _, key := range keys {
		read(key, "PEXPIRETIME", key)
		for _, args := range readers[read(key, "TYPE", key)[0]] {
			args = slices.Clone(args)
			args[slices.Index(args, "KEY")] = key
			read(key, args...)
		}
	}
	return all, err
}

// differing returns the aspects in which two states differ.
func (c contents) differing(other contents) (aspects []aspect) {
	both := maps.Clone(c)
	maps.Copy(both, other)
	for a := range both {
		if !slices.Equal(c[a], other[a]) {
			aspects = append(aspects, a)
		}
	}
	return aspects
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// keep copies a directory to where it outlasts the test.
func keep(t testing.TB, dir string) string {
	place, err := os.MkdirTemp("", "broker-fault") // t.TempDir would be removed
	must(t, err)
	place = filepath.Join(place, "broker")
	must(t, disktest.Copy(dir, place))
	return place
}

func filler(size int) []byte { return bytes.Repeat([]byte{'.'}, size) }
