// Package server serves clients. One goroutine, the loop, does it all, in rounds:
//
//	read every ready connection ─▶ execute ─▶ commit one batch ─▶ send what is durable ─▶ background work
//	          input.go           dispatch.go                          output.go             loop.go
//
// Other goroutines accept connections and post them to the loop. With io-threads, some also carry its bytes.
package server

import (
	"errors"
	"net"
	"path/filepath"
	"time"

	"github.com/nats-io/nuid"
	"github.com/rs/zerolog"

	"example.org/broker/internal/alarm"
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/host"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/scripting"
	"example.org/broker/internal/transport"
	"example.org/broker/pubsub"
	"example.org/broker/storage/disk"
)

// Options are what a server needs besides its settings.
type Options struct {
	Log zerolog.Logger
	// FS, if set, replaces the filesystem under the journal.
	FS disk.FS
	// Clock, if set, replaces the wall clock.
	Clock func() time.Time
}

// Server is a broker with its data and its clients.
type Server struct {
	*engine.Engine
	config   config.Config
	log      zerolog.Logger
	hub      *pubsub.Hub
	commands *command.Table[*client]
	runID    string
	memory   int64 // of the machine
	stats    stats
	guard

	listeners []listener
	stopHTTP  func()
	poller    *transport.Poller[*client]
	clients   map[int64]*client
	lastID    int64
	stopping  bool
	readOnly  bool
	group     *member       // nil on a single node
	done      chan struct{} // closed when the loop has ended

	clock
	timers    alarm.Queue[*client]
	nextSweep time.Duration
	sweeper   sweeper
	standIn   standIn

	// The clients that have something due, each at most once in a list.
	runnable clientList // have requests to execute
	paused   clientList // have a write to execute once the store can take it
	answered clientList // got output in this round
	held     clientList // have output that waits for a commit
	fanout   clientList // have messages to send

	postponed    clientList // have a request to execute after CLIENT PAUSE
	awaitingSync clientList // are blocked in WAITAOF
	parking      parking

	released    uint64 // the last batch whose output is no longer held
	expected    int    // about how many of those that it answered have sent nothing since
	roomy       bool   // as this turn began, the store could take all of it without a closer look
	journalFull bool   // see mayRecord
	syncing     bool   // for WAITAOF
	savePoint   savePoint
	pause       pause
	tracking    tracking
	monitors    []*client
	slowlog     slowlog
	hotkeys     hotkeys
	scripts     scripts
	replicas    replicas
	follower    follower
	spikes      map[string]spikes // by event

	// The command being executed, and its buffers.
	current     *client
	cause       uint64      // the batch on which a message published now depends
	ownMessages resp.Writer // for current, to follow its reply
	readBuffer  []byte
	args        [][]byte
	pieces      [][]byte
	pubsubCall  pubsub.Call
}

// Open binds the addresses and recovers the data. Clients are served from Run on.
func Open(cfg config.Config, options Options) (_ *Server, err error) {
	s := &Server{
		config: cfg, log: options.Log, hub: pubsub.NewHub(), commands: newCommandTable(), runID: nuid.Next(), memory: host.Memory(),
		clients: map[int64]*client{}, done: make(chan struct{}), standIn: newStandIn(),
		readBuffer: make([]byte, readSize), pieces: make([][]byte, 0, maxPieces),
		runnable: clientList{bit: inRunnable}, paused: clientList{bit: inPaused}, answered: clientList{bit: inAnswered},
		held: clientList{bit: inHeld}, fanout: clientList{bit: inFanout}, postponed: clientList{bit: inPostponed},
		awaitingSync: clientList{bit: inAwaitingSync}, spikes: map[string]spikes{},
	}
	s.hub.Keep = s.capture
	s.applyLogLevel()
	s.clock = newClock(options.Clock)
	s.resetStats()
	if s.config.Dir, err = filepath.Abs(cfg.Dir); err != nil {
		return nil, err
	}
	if s.poller, err = transport.NewPoller[*client](s.ioLoops()); err != nil {
		return nil, err
	}
	if err = s.openGuard(); err == nil {
		err = s.listen()
	}
	if err == nil {
		err = s.openHTTP()
	}
	if err == nil {
		err = s.openData(options.FS)
	}
	if err != nil {
		s.closeListeners()
		s.closeHTTP()
		s.poller.Close()
		return nil, err
	}
	s.applyMemorySettings()
	s.scripts.Engine = scripting.New(scriptHost{s}, s.Libraries, s.log)
	return s, nil
}

// ioLoops is how many loops besides this one serve sockets. They leave a core to it, and one to checkpoints and
// the collector: taking turns on a core would cost more than they save.
func (s *Server) ioLoops() int {
	return max(min(int(s.config.IOThreads)-1, host.Cores()-2), 0)
}

// Addr is the first address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listeners[0].Addr() }

// Run serves until Stop or SHUTDOWN, or until the store fails, and then closes everything.
func (s *Server) Run() (err error) {
	for _, l := range s.listeners {
		go s.accept(l)
	}
	s.log.Info().Stringer("address", s.Addr()).Str("dir", s.config.Dir).Str("appendfsync", s.config.AppendFsync).
		Dur("recovery_ms", time.Since(s.started).Round(time.Millisecond)).Msg("ready to accept connections")

	if s.group == nil {
		s.resumeFollowing()
	}
	go s.watchWrites()
	err = s.runRounds(func() bool { return true })

	s.stopping = true
	close(s.done)
	s.endDownloads()
	s.stopFollowing()
	s.closeListeners()
	s.closeHTTP()
	if s.group != nil {
		s.leaveGroup()
	}
	s.Store.Flush()
	s.sendRemaining()
	s.poller.Close()
	if err = errors.Join(err, s.closeStore()); err == nil {
		s.log.Info().Msg("stopped")
	} else if s.group != nil {
		err = s.setAsideIfDamaged(err, s.group.Voters())
	}
	return err
}

// Stop makes Run finish. Any goroutine may call it.
func (s *Server) Stop() { s.poller.Post(func() { s.stopping = true }) }
