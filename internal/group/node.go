// Package group replicates a store with Raft. It knows entries and snapshots, not commands.
//
// A Node wraps etcd's RawNode in a mutex, and has no goroutine of its own for it: whoever steps it then
// hands out what is ready (ready.go). Messages go to the links (link.go), appends to the goroutine that
// writes the log, and what is committed waits for the server's loop to Poll.
package group

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"go.etcd.io/raft/v3"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
	"example.org/broker/storage/raftlog"
)

const (
	// Fine ticks make tied elections rare.
	tick           = 20 * time.Millisecond
	heartbeatTicks = 5

	maxMessage  = 1 << 20
	maxInFlight = 32 << 20
)

// Options are fixed while a node runs.
type Options struct {
	Name string
	// Peers has the addresses that the node was given, its own among them.
	Peers    config.Peers
	Listener net.Listener
	Secret   string
	TLS      *tls.Config // nil for none

	// A follower that hears nothing for between one and two ElectionTimeouts calls an election.
	ElectionTimeout time.Duration

	// Announce and RunID are what Sentinel clients are told about this node.
	Announce, RunID string
	// HasData says that the store had data before it belonged to a group. That is never overwritten.
	HasData bool

	Log *raftlog.Log
	// Staging is where a snapshot is received.
	Staging string
	// Snapshot returns a fresh checkpoint of the store.
	Snapshot func(context.Context) (*storage.Snapshot, error)
	// Wake is called when Poll has news.
	Wake   func()
	Logger zerolog.Logger
}

// Node is one member of a group, or one that waits to become a member.
type Node struct {
	options Options
	log     *raftlog.Log
	logger  zerolog.Logger
	id      uint64
	started time.Time

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	news    atomic.Bool
	applied atomic.Uint64 // by the server
	toWrite chan struct{}

	receiving sync.Mutex // a snapshot
	changing  sync.Mutex // the members

	mu       sync.Mutex
	raft     *raft.RawNode // nil after a failure
	group    string
	refill   bool
	members  raftlog.Members
	changed  uint64 // the last entry that changed them
	peers    map[string]*peer
	writes   []write
	incoming *Install // the snapshot that Raft is being told of
	progress Progress
	barrier  uint64
	waiting  string // why it is in no group yet
}

// Progress is what the server's loop must act on.
type Progress struct {
	// Leading is the term in which this node leads, or 0.
	Leading uint64
	// Committed is the last entry that may be applied.
	Committed uint64
	// Confirmed is the last barrier that a majority has answered.
	Confirmed uint64
	// Changes counts the changes of the leader, the members and their addresses.
	Changes uint64
	// Forwarded is what followers have sent since the last Poll.
	Forwarded [][]byte
	// Install, if set, must be carried out before anything else is applied.
	Install *Install
	// Damage was found in the stored data since the last Poll.
	Damage error
	// Err has stopped the node.
	Err error
}

// Install asks for storage.Member.Install.
type Install struct {
	Dir  string
	Mark raftlog.Mark
	done chan struct{}
}

// Done lets the node go on.
func (i *Install) Done() { close(i.done) }

// Start runs a node on its log.
func Start(o Options) (*Node, error) {
	n := &Node{
		options: o, log: o.Log, logger: o.Logger, id: o.Log.Mark().Self, started: time.Now(),
		toWrite: make(chan struct{}, 1), peers: map[string]*peer{},
	}
	if o.TLS != nil {
		n.options.Listener = tls.NewListener(o.Listener, o.TLS)
	}
	n.ctx, n.stop = context.WithCancel(context.Background())
	if err := n.startRaft(); err != nil {
		return nil, err
	}
	n.applied.Store(n.progress.Committed)
	n.running.Go(n.keepTime)
	n.running.Go(n.writeLog)
	n.running.Go(n.accept)
	n.running.Go(n.tend)
	return n, nil
}

// startRaft begins at the log's checkpoint.
func (n *Node) startRaft() (err error) {
	mark := n.log.Mark()
	n.standAt(mark)
	n.raft, err = raft.NewRawNode(&raft.Config{
		ID: n.id, Storage: n.log, Applied: mark.Index, Logger: raftLogger{n.logger},
		ElectionTick: int(n.options.ElectionTimeout / tick), HeartbeatTick: heartbeatTicks, PreVote: true, CheckQuorum: true,
		MaxSizePerMsg: maxMessage, MaxInflightMsgs: queueLength / 2, MaxInflightBytes: maxInFlight,
		AsyncStorageWrites: true, StepDownOnRemoval: true,
		// What a deposed leader has run must never reach the next one.
		DisableProposalForwarding: true,
	})
	return err
}

func (n *Node) standAt(mark raftlog.Mark) {
	n.group, n.refill, n.members, n.progress.Committed = mark.Group, mark.Refill, mark.Members, mark.Index
}

// Close stops the node. The store may be closed afterwards.
func (n *Node) Close() {
	n.stop()
	n.options.Listener.Close()
	n.running.Wait()
}

func (n *Node) keepTime() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for n.ctx.Err() == nil {
		<-ticker.C
		n.step((*raft.RawNode).Tick)
	}
}

// sleep reports false if the node was closed meanwhile.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Poll returns the progress, if there may be any since the last call.
func (n *Node) Poll() (p Progress, news bool) {
	if !n.news.Load() {
		return p, false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.news.Store(false)
	p = n.progress
	n.progress.Forwarded, n.progress.Install, n.progress.Damage = nil, nil, nil
	return p, true
}

func (n *Node) announceNews() {
	if !n.news.Swap(true) {
		n.options.Wake()
	}
}

func (n *Node) announceChange() {
	n.progress.Changes++
	n.announceNews()
}

// SetApplied tells how far the server has come.
func (n *Node) SetApplied(index uint64) { n.applied.Store(index) }

// ErrNotLeading says that the node does not lead, or no longer in the term that its caller thought.
var ErrNotLeading = errors.New("this node does not lead the group")

// Propose appends a batch that was run in a term.
func (n *Node) Propose(term uint64, batch []byte) error {
	err := ErrNotLeading
	n.step(func(r *raft.RawNode) {
		if n.progress.Leading == term {
			err = r.Propose(batch)
		}
	})
	return err
}

// Barrier asks a majority whether this node still leads in a term. What it had read before is
// linearizable once Progress.Confirmed has reached the number.
func (n *Node) Barrier(term uint64) (number uint64, err error) {
	err = ErrNotLeading
	n.step(func(r *raft.RawNode) {
		if n.progress.Leading == term {
			n.barrier++
			number, err = n.barrier, nil
			r.ReadIndex(binary.BigEndian.AppendUint64(nil, number))
		}
	})
	return number, err
}

// ErrNoLeader says that no leader is known and in reach.
var ErrNoLeader = errors.New("the group has no leader in reach")

// Forward sends something to the leader's Poll. It may get lost on the way.
func (n *Node) Forward(payload []byte) error {
	err := ErrNoLeader
	n.step(func(r *raft.RawNode) {
		if p := n.peerWithID(r.BasicStatus().Lead); p != nil && p.bulk.offer(frame{kind: forwardFrame, payload: payload}) {
			err = nil
		}
	})
	return err
}

// fail stops Raft for good. n.mu must be held.
func (n *Node) fail(err error) {
	if n.raft != nil {
		n.raft, n.progress.Leading, n.progress.Err = nil, 0, err
		n.announceNews()
	}
}
