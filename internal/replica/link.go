// Package replica follows a Redis or Valkey master as one of its replicas would.
//
//	socket ─▶ spool ─┬▶ full sync: an import beside the live data, which the Host then adopts      sync.go
//	  ▲              └▶ stream: whole commands and transactions, which the Host applies          stream.go
//	  └── acknowledgements of what the Host has made durable                                     stream.go
//
// All of it runs on goroutines of its own. Only the Host touches the live data.
package replica

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/rdb"
)

// The pause between attempts doubles. It grows further after a full sync, which costs the master a fork.
const (
	firstPause     = 100 * time.Millisecond
	longestPause   = 5 * time.Second
	longestForSync = time.Minute
)

// Host is the server that follows. Its methods may be called from any goroutine, and change nothing once
// their context has ended.
type Host interface {
	// Terms returns what holds for the next connection.
	Terms(context.Context) (Terms, error)
	// Adopt replaces all data with that of a closed directory.
	Adopt(ctx context.Context, dir string) error
	// Apply runs commands of a history. The last of them is Last. It may return a Refusal.
	Apply(ctx context.Context, history string, commands []Command) error
	// Durable waits until all that was applied is on stable storage, and returns the offset up to there.
	Durable(context.Context) (int64, error)
	// Surplus is how many bytes of the disk its store can do without.
	Surplus() int64
}

// Terms are the settings, and the place that the data has reached.
type Terms struct {
	Config   config.Config
	TLS      *tls.Config // nil for none
	Upstream engine.Upstream
}

// Refusal is a command of the master that cannot be applied. To go on would leave the data different from
// the master's, and a full sync would most likely meet the same, so it halts the link.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// State is how far a link has come, in the words of ROLE.
type State string

// The states.
const (
	Waiting    State = "connect"
	Connecting State = "connecting"
	Syncing    State = "sync"
	Connected  State = "connected"
	Halted     State = "none"
)

// Status describes a link.
type Status struct {
	State State
	// Err ended the last attempt, unless one has succeeded since.
	Err error
	// DownSince is zero if the link has never been up.
	DownSince time.Time
	LastHeard time.Time
	// Received is the offset up to which the stream has arrived, and Spooled the bytes that wait their turn.
	Received, Spooled int64
	// For a full sync: its size or else -1, the bytes that have arrived and that were loaded, and the keys.
	SyncSize, SyncArrived, SyncLoaded, SyncKeys int64
}

// Link is the tie to one master, over any number of connections.
type Link struct {
	host Host
	dir  string // for a full sync
	log  zerolog.Logger

	finishing context.Context
	finish    context.CancelFunc
	lastHeard atomic.Int64 // Unix nanoseconds

	mu      sync.Mutex
	status  Status
	session *session
}

// NewLink returns a link that prepares full syncs in dir. Its parent takes the spool's files.
func NewLink(host Host, dir string, log zerolog.Logger) *Link {
	l := &Link{host: host, dir: dir, log: log, status: Status{State: Waiting}}
	l.finishing, l.finish = context.WithCancel(context.Background())
	return l
}

// Finish makes Run return once it has applied the commands that have arrived. It gives up a full sync.
func (l *Link) Finish() { l.finish() }

// Run follows the master until the context ends, Finish is called, or the link halts.
func (l *Link) Run(ctx context.Context) {
	defer os.RemoveAll(l.dir)
	for pause := firstPause; ; {
		l.enter(Connecting, nil)
		err := l.attempt(ctx)
		reached := l.Status().State
		if isFinal(err) {
			l.enter(Halted, err)
			l.log.Error().Err(err).Msg("stopped following the master; remove the cause there, and send REPLICAOF again")
			return
		}
		if ctx.Err() != nil || l.finishing.Err() != nil {
			return
		}
		l.enter(Waiting, err)
		switch reached {
		case Connected:
			pause = firstPause
		case Syncing:
			pause = min(max(2*pause, time.Second), longestForSync)
		default:
			pause = min(2*pause, longestPause)
		}
		l.log.Warn().Err(err).Stringer("retry_in", pause).Msg("no link to the master")
		select {
		case <-time.After(pause):
		case <-l.finishing.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

func isFinal(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	_, unsupported := errors.AsType[rdb.UnsupportedError](err)
	return refused || unsupported
}

// attempt makes one connection, and uses it for as long as it lasts.
func (l *Link) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Finish cuts all short but the stream.
	preparing, stopPreparing := context.WithCancel(ctx)
	defer stopPreparing()
	defer context.AfterFunc(l.finishing, stopPreparing)()

	terms, err := l.host.Terms(preparing)
	if err != nil {
		return err
	}
	s, err := l.dial(preparing, terms)
	if err != nil {
		return err
	}
	defer s.close()
	defer context.AfterFunc(ctx, s.hangUp)()
	defer context.AfterFunc(l.finishing, s.hangUpSoon)()

	at, full, err := s.handshake()
	if err != nil {
		return err
	}
	s.helpers.Go(func() { s.acknowledge(ctx) })
	defer cancel() // before close, which waits for the helpers
	if full {
		l.enter(Syncing, nil)
		if err := s.fullSync(preparing, at); err != nil {
			return err
		}
	}
	l.log.Info().Int64("offset", at.Offset).Bool("full_sync", full).Msg("following the master")
	return s.stream(ctx, at)
}

func (l *Link) enter(state State, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.status.State == Connected {
		l.status.DownSince = time.Now()
	}
	if l.status.State = state; err != nil || state == Connected {
		l.status.Err = err
	}
}

func (l *Link) use(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.session = s
}

// Status may be called from any goroutine.
func (l *Link) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	status := l.status
	status.LastHeard = time.Unix(0, l.lastHeard.Load())
	if s := l.session; s != nil {
		arrived, taken := s.spool.arrived.Load(), s.spool.taken.Load()
		status.Spooled, status.Received = arrived-taken, arrived+s.streamBase.Load()
		start := s.syncStart.Load()
		status.SyncSize, status.SyncKeys = s.syncSize.Load(), s.load.Keys.Load()
		if start > 0 {
			status.SyncArrived, status.SyncLoaded = arrived-start, taken-start
		}
		if size := status.SyncSize; size >= 0 { // the stream comes right behind
			status.SyncArrived, status.SyncLoaded = min(status.SyncArrived, size), min(status.SyncLoaded, size)
		}
	}
	return status
}
