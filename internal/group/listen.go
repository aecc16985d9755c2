package group

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/storage/disk"
)

const (
	// maxGreetings is the number of connections at a time that may have yet to prove themselves.
	maxGreetings = 32
	// maxUnapplied is how far the log may run ahead of the data before the leader must wait.
	maxUnapplied = 64 << 20
)

var errStranger = errors.New("it belongs to another group")

// isStranger reports whether a node belongs to another group. n.mu must be held.
func (n *Node) isStranger(them hello) bool {
	return n.group != "" && them.Group != "" && them.Group != n.group
}

func (n *Node) accept() {
	greeting := make(chan struct{}, maxGreetings)
	for n.ctx.Err() == nil {
		conn, err := n.options.Listener.Accept()
		if err != nil {
			sleep(n.ctx, redialAfter)
			continue
		}
		greeting <- struct{}{}
		n.running.Go(func() {
			ctx, end := context.WithCancel(n.ctx)
			defer end()
			context.AfterFunc(ctx, func() { conn.Close() })
			w := newWire(conn)
			purpose, them, err := n.greet(w)
			if <-greeting; err == nil {
				err = n.serve(ctx, w, purpose, them)
			}
			n.logger.Debug().Stringer("addr", conn.RemoteAddr()).Str("peer", them.Name).Err(err).Msg("a peer's connection ended")
		})
	}
}

// serve takes what a peer sends, until the connection fails.
func (n *Node) serve(ctx context.Context, w *wire, purpose string, them hello) error {
	if err := n.noteCall(them); err != nil {
		return err
	}
	n.running.Go(func() { n.sayHello(ctx, w) })
	if purpose == forSnapshot {
		return n.receiveSnapshot(w, them)
	}
	for {
		for purpose == forBulk && n.isBehind() && sleep(ctx, tick) {
			continue
		}
		kind, payload, err := w.read(maxFrame)
		switch {
		case err != nil:
		case kind == helloFrame:
			if them = (hello{}); json.Unmarshal(payload, &them) == nil {
				err = n.noteCall(them)
			}
		case kind == forwardFrame:
			n.takeForwarded(payload)
		default:
			var m *pb.Message
			if m, err = decodeMessage(payload); err == nil {
				n.receive(m, them)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (n *Node) isBehind() bool {
	applied := n.applied.Load()
	return applied < n.log.State().Commit && n.log.SizeAfter(applied) > maxUnapplied
}

// noteCall makes sure that a node which calls can be answered. It may be one that this node has yet to hear of.
func (n *Node) noteCall(them hello) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	member := n.members.Named(them.Name)
	switch {
	case n.isStranger(them):
		return errStranger
	case them.Name == n.options.Name:
		return errors.New("it has this node's name")
	case them.Group != "" || them.ID == member.ID:
		p := n.connect(them.Name)
		p.hint, p.called = them.Address, time.Now()
	}
	return nil
}

// receive gives Raft a message that is meant for this very directory.
func (n *Node) receive(m *pb.Message, from hello) {
	n.step(func(r *raft.RawNode) {
		if m.GetTo() != n.id || m.GetFrom() != from.ID || m.GetType() == pb.MsgSnap || n.isStranger(from) {
			return
		}
		// A leader tells of no commit beyond what this node has acknowledged.
		if last, _ := n.log.LastIndex(); m.GetType() == pb.MsgHeartbeat && m.GetCommit() > last && m.GetTerm() >= r.BasicStatus().GetTerm() {
			n.fail(disk.Damaged(n.log.Path(), "it ends at entry %d, but once had %d: is it an old copy?", last, m.GetCommit()))
			return
		}
		_ = r.Step(m) // it refuses the responses of a node that is no member
	})
}

func (n *Node) takeForwarded(payload []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.progress.Leading != 0 && len(n.progress.Forwarded) < queueLength {
		n.progress.Forwarded = append(n.progress.Forwarded, payload)
		n.announceNews()
	}
}

// rootCause leaves out the ports, which differ from try to try.
func rootCause(err error) string {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return err.Error()
}
