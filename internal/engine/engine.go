// Package engine puts the data together: a keyspace with every type of value, recovered from a store
// and kept in it. It knows nothing of clients.
package engine

import (
	"slices"

	"example.org/broker/consumergroups"
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/scripting"
	"example.org/broker/keyspace"
	"example.org/broker/queue"
	"example.org/broker/storage"
	"example.org/broker/streams"
)

// Engine is an open data directory with its keys. One goroutine at a time may use it.
type Engine struct {
	Store     *storage.Store
	Keyspace  *keyspace.Keyspace
	Libraries *scripting.Libraries
	// Relayed, if set, gets the words of Relay when they are replayed.
	Relayed func(words [][]byte)

	upstream Upstream
	config   *config.Config
	commands *command.Table[*keyspace.Call]
}

// Unobserved is the observer of an engine that has no clients.
type Unobserved struct{}

// Publish implements keyspace.Observer.
func (Unobserved) Publish(_, _ []byte) {}

// Touched implements keyspace.Observer.
func (Unobserved) Touched([]byte) {}

// Flushed implements keyspace.Observer.
func (Unobserved) Flushed() {}

// Open recovers the data in a directory.
func Open(options storage.Options, cfg *config.Config, observer keyspace.Observer) (*Engine, error) {
	store, err := storage.Open(options, storeSettings(cfg))
	if err != nil {
		return nil, err
	}
	e := New(store, cfg, observer)
	if err := store.Recover(state{e}); err != nil {
		_ = store.Close() // it only repeats the error
		return nil, err
	}
	e.Keyspace.ResetStats()
	return e, nil
}

// New returns an engine without data, on a store that has yet to give it any.
func New(store *storage.Store, cfg *config.Config, observer keyspace.Observer) *Engine {
	e := &Engine{Store: store, Keyspace: keyspace.New(store, cfg, types, observer), Libraries: scripting.NewLibraries(store.Chunks()), config: cfg}
	e.commands = command.NewTable(append(slices.Clip(Families), e.Libraries.Records(), queue.Records, streams.Records, consumergroups.Records, e.upstream.records(), e.relayRecords())...)
	return e
}

// State is the engine as a store sees it.
func (e *Engine) State() storage.State { return state{e} }

// Commands are those that the engine replays. A change to one's Run affects this engine only.
func (e *Engine) Commands() *command.Table[*keyspace.Call] { return e.commands }

// Reconfigure must follow a change to the settings.
func (e *Engine) Reconfigure() { e.Store.Configure(storeSettings(e.config)) }

// Keys counts those of all databases.
func (e *Engine) Keys() (count int) {
	for i := range config.Databases {
		count += e.Keyspace.DB(i).Len()
	}
	return count
}

// IsEmpty reports whether there are no keys, libraries or policies, and no master.
func (e *Engine) IsEmpty() bool {
	return e.Keys() == 0 && e.Libraries.Len() == 0 && e.Keyspace.Policies().Len() == 0 && e.upstream.Master == ""
}

func storeSettings(cfg *config.Config) storage.Settings {
	policies := map[string]storage.SyncPolicy{
		config.FsyncAlways:      storage.SyncAlways,
		config.FsyncEverySecond: storage.SyncEverySecond,
		config.FsyncNever:       storage.SyncNever,
	}
	return storage.Settings{Sync: policies[cfg.AppendFsync], CacheSize: cfg.CacheSize, CheckpointSize: cfg.CheckpointSize}
}

// state is the engine as its store sees it. The root of a checkpoint has the keys, the libraries, the
// policies and the Upstream.
type state struct{ *Engine }

func (s state) Encode(e *storage.Encoder) {
	s.Keyspace.Encode(e)
	s.Libraries.Encode(e)
	s.Keyspace.Policies().Encode(e)
	s.upstream.encode(e)
}

func (s state) Decode(d *storage.Decoder) {
	s.Keyspace.Decode(d)
	s.Libraries.Decode(d)
	s.Keyspace.DecodePolicies(d)
	s.upstream.decode(d)
}

func (s state) Replay(d *storage.Decoder) error { return s.Keyspace.Replay(d, s.commands) }
