package group

import (
	"context"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

const (
	queueLength   = 1024
	redialAfter   = 100 * time.Millisecond
	helloInterval = 200 * time.Millisecond
	// commitLinger is how long the news of a commit waits for the next entry, which brings it too. Under load
	// that halves the messages, and followers replay during a sync instead of competing with the leader's commands.
	commitLinger = 2 * time.Millisecond
	// offlineAfter is how long a peer may be silent and still count as there.
	offlineAfter = time.Second
)

// peer is another node as this one reaches it. Each direction has connections of its own, so that the loss
// of one is no more than that. Node.mu guards the fields.
type peer struct {
	name string
	stop context.CancelFunc
	// Entries have a lane to themselves, or a large one would hold up heartbeats and votes.
	control, bulk lane

	hint    string    // the address that it gave when it last called
	called  time.Time // when that was
	address string    // at which it last answered
	hello   hello     // what it last said there
	heard   time.Time
	trouble string // the last that was logged
}

// lane is a connection on which this node sends.
type lane struct {
	queue chan frame // nil while there is none
}

// offer queues a frame unless the lane is down or full. Raft sends again what was lost.
func (l *lane) offer(f frame) bool {
	select {
	case l.queue <- f:
		return true
	default:
		return false
	}
}

func (p *peer) online() bool {
	return p != nil && p.control.queue != nil && time.Since(p.heard) < offlineAfter
}

// peerWithID returns the peer whose directory has that ID, or nil.
func (n *Node) peerWithID(id uint64) *peer {
	for _, p := range n.peers {
		if p.hello.ID == id && id != 0 {
			return p
		}
	}
	return nil
}

func (n *Node) send(m *pb.Message) {
	p, sent := n.peerWithID(m.GetTo()), false
	switch {
	case m.GetType() == pb.MsgSnap:
		n.running.Go(func() { n.sendSnapshot(p, m) })
		return
	case p == nil:
	case m.GetType() == pb.MsgApp:
		sent = p.bulk.offer(frame{kind: messageFrame, message: m})
	default:
		sent = p.control.offer(frame{kind: messageFrame, message: m})
	}
	if !sent {
		n.raft.ReportUnreachable(m.GetTo())
	}
}

// connect returns the peer with a name, and begins to call it if it is new. n.mu must be held.
func (n *Node) connect(name string) *peer {
	p := n.peers[name]
	if p == nil {
		ctx, stop := context.WithCancel(n.ctx)
		p = &peer{name: name, stop: stop}
		n.peers[name] = p
		n.running.Go(func() { n.keepLane(ctx, p, &p.control, forControl) })
		n.running.Go(func() { n.keepLane(ctx, p, &p.bulk, forBulk) })
	}
	return p
}

// connectPeers keeps up connections to the members, to the nodes that have called lately, and to those that
// were given until there are members. n.mu must be held.
func (n *Node) connectPeers() {
	var names []string
	for _, m := range n.members {
		names = append(names, m.Name)
	}
	if n.group == "" {
		names = n.options.Peers.Names()
	}
	for _, name := range names {
		if name != n.options.Name {
			n.connect(name)
		}
	}
	for name, p := range n.peers {
		if !slices.Contains(names, name) && time.Since(p.called) > silentFor {
			p.stop()
			delete(n.peers, name)
		}
	}
}

// addressesOf lists where a peer may be, the likeliest first. So a node may move, or all at once.
func (n *Node) addressesOf(p *peer) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	all := []string{p.hint, n.members.Named(p.name).Address, n.options.Peers[p.name]}
	return slices.Compact(slices.DeleteFunc(all, func(address string) bool { return address == "" }))
}

func (n *Node) keepLane(ctx context.Context, p *peer, l *lane, purpose string) {
	for again := true; again; again = sleep(ctx, redialAfter) {
		for i, address := range n.addressesOf(p) {
			err := n.useLane(ctx, p, l, purpose, address)
			if i == 0 && purpose == forControl && ctx.Err() == nil {
				n.mu.Lock()
				n.noteTrouble(p, "cannot reach it at "+address+": "+rootCause(err))
				n.mu.Unlock()
			}
		}
	}
}

// useLane sends on one connection until it fails.
func (n *Node) useLane(ctx context.Context, p *peer, l *lane, purpose, address string) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	w, them, err := n.dial(ctx, p.name, address, purpose)
	if err != nil {
		return err
	}
	if err := n.hear(p, address, them); err != nil {
		return err
	}
	queue := make(chan frame, queueLength)
	n.setQueue(l, queue)
	defer n.setQueue(l, nil)
	n.running.Go(func() { n.sayHello(ctx, w) })
	n.running.Go(func() {
		var err error
		for err == nil {
			var them hello
			if err = w.readJSON(maxHandshake, &them); err == nil {
				err = n.hear(p, address, them)
			}
		}
		end(err)
	})

	linger := time.NewTimer(commitLinger)
	for frames := []frame(nil); ; clear(frames) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case first := <-queue:
			frames = append(frames[:0], first)
		}
		if frames[0].onlyTellsCommit() {
			linger.Reset(commitLinger)
			select {
			case <-linger.C:
			case next := <-queue:
				if frames = append(frames, next); next.message.GetType() == pb.MsgApp {
					frames[0], frames = next, frames[:1]
				}
			}
		}
		for len(queue) > 0 && len(frames) < 4 {
			frames = append(frames, <-queue)
		}
		if err := w.write(frames...); err != nil {
			return err
		}
	}
}

func (f frame) onlyTellsCommit() bool {
	return f.message.GetType() == pb.MsgApp && len(f.message.Entries) == 0
}

func (n *Node) setQueue(l *lane, queue chan frame) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l.queue = queue
}

// sayHello shows the other end that this one lives, and what has become of it.
func (n *Node) sayHello(ctx context.Context, w *wire) {
	for sleep(ctx, helloInterval) {
		if w.write(jsonFrame(helloFrame, n.hello())) != nil {
			return
		}
	}
}

// hear takes note of who answers at a peer's address.
func (n *Node) hear(p *peer, address string, them hello) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.isStranger(them) {
		return errStranger
	}
	changed := them.ID != p.hello.ID || them.Announce != p.hello.Announce
	p.address, p.hello, p.heard = address, them, time.Now()
	if changed {
		n.announceChange()
	}
	if member := n.members.Named(p.name); member.ID != 0 && member.ID != them.ID && !them.Refill {
		n.noteTrouble(p, "it has another directory than the member of that name had, and takes no part until GROUP REPLACE "+p.name)
	} else if p.trouble != "" {
		p.trouble = ""
		n.logger.Info().Str("peer", p.name).Msg("connected")
	}
	return nil
}

func (n *Node) noteTrouble(p *peer, trouble string) {
	if p.trouble != trouble {
		p.trouble = trouble
		n.logger.Warn().Str("peer", p.name).Msg(trouble)
	}
}

// withProgress returns what the leader knows of each member's log, and nothing on a follower.
func withProgress(r *raft.RawNode) map[uint64]progress {
	all := map[uint64]progress{}
	if r.BasicStatus().RaftState == raft.StateLeader {
		r.WithProgress(func(id uint64, _ raft.ProgressType, p progress) { all[id] = p })
	}
	return all
}
