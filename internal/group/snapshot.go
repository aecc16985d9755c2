package group

import (
	"context"
	"errors"
	"os"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/storage"
	"example.org/broker/storage/raftlog"
)

// A snapshot has a connection of its own. The leader sends an offer and then the checkpoint, which the
// follower stores beside its data. Only then does its Raft hear of it. The last frame says how that went.
type offer struct {
	Term uint64       `json:"term"`
	To   uint64       `json:"to"`
	Mark raftlog.Mark `json:"mark"`
}

// retrySnapshotAfter keeps a follower that cannot take a snapshot from costing a checkpoint at each heartbeat.
const retrySnapshotAfter = 2 * time.Second

// sendSnapshot answers Raft's wish with a fresh checkpoint, which is at least as new as the one it named.
func (n *Node) sendSnapshot(p *peer, m *pb.Message) {
	status, began := raft.SnapshotFinish, time.Now()
	if p == nil {
		status = raft.SnapshotFailure
	} else if size, err := n.transfer(p, offer{Term: m.GetTerm(), To: m.GetTo()}); err == nil {
		n.logger.Info().Str("peer", p.name).Int64("bytes", size).Dur("took_ms", time.Since(began).Round(time.Millisecond)).Msg("sent a snapshot")
	} else {
		status = raft.SnapshotFailure
		n.logger.Warn().Str("peer", p.name).Err(err).Msg("cannot send a snapshot")
		if _, damaged := errors.AsType[*storage.DamageError](err); damaged && !storage.IsRevoked(err) {
			n.reportDamage(err)
		}
		sleep(n.ctx, retrySnapshotAfter)
	}
	n.step(func(r *raft.RawNode) { r.ReportSnapshot(m.GetTo(), status) })
}

func (n *Node) transfer(p *peer, o offer) (size int64, err error) {
	ctx, end := context.WithCancelCause(n.ctx)
	defer end(nil)
	n.mu.Lock()
	address, committed := p.address, n.progress.Committed
	n.mu.Unlock()
	for n.applied.Load() < committed && sleep(ctx, tick) { // or the checkpoint might not know the member
		continue
	}
	snapshot, err := n.options.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	defer snapshot.Close()

	w, _, err := n.dial(ctx, p.name, address, forSnapshot)
	if err != nil {
		return 0, err
	}
	n.running.Go(func() { end(n.awaitOutcome(w, o.Term)) })
	o.Mark = snapshot.Mark()
	if err = w.write(jsonFrame(handshakeFrame, o)); err == nil {
		size, err = snapshot.WriteTo(w)
	}
	if err != nil && ctx.Err() == nil {
		return size, err
	}
	if <-ctx.Done(); errors.Is(context.Cause(ctx), errInstalled) {
		return size, nil
	}
	return size, context.Cause(ctx)
}

var errInstalled = errors.New("the snapshot was installed")

// awaitOutcome returns errInstalled, or why the transfer is to end.
func (n *Node) awaitOutcome(w *wire, term uint64) error {
	for n.leads(term) {
		var outcome struct {
			handshake
			Name string `json:"name"` // of a hello
		}
		switch err := w.readJSON(maxHandshake, &outcome); {
		case err != nil:
			return err
		case outcome.Refusal != "":
			return errors.New(outcome.Refusal)
		case outcome.Name == "":
			return errInstalled
		}
	}
	return ErrNotLeading
}

func (n *Node) leads(term uint64) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.progress.Leading == term
}

func (n *Node) reportDamage(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.progress.Damage = err
	n.announceNews()
}

func (n *Node) receiveSnapshot(w *wire, from hello) error {
	var outcome handshake
	err := n.stageAndInstall(w, from)
	if err != nil {
		outcome.Refusal = err.Error()
		n.logger.Warn().Str("peer", from.Name).Err(err).Msg("cannot take a snapshot")
	}
	return errors.Join(err, w.write(jsonFrame(handshakeFrame, outcome)))
}

func (n *Node) stageAndInstall(w *wire, from hello) error {
	var o offer
	switch err := w.readJSON(maxFrame, &o); {
	case err != nil:
		return err
	case o.To != n.id || o.Mark.Members.WithID(n.id).ID == 0:
		return errors.New("the snapshot is meant for another directory")
	case n.hello().HasData:
		return errors.New("this node has data of its own")
	case !n.receiving.TryLock():
		return errors.New("another snapshot is being received")
	}
	defer n.receiving.Unlock()
	install := &Install{Dir: n.options.Staging, Mark: o.Mark, done: make(chan struct{})}
	if err := os.RemoveAll(install.Dir); err != nil {
		return err
	}
	defer os.RemoveAll(install.Dir)
	n.logger.Info().Str("peer", from.Name).Uint64("index", o.Mark.Index).Msg("receiving a snapshot")
	if err := storage.Receive(install.Dir, w.in); err != nil {
		return err
	}

	n.step(func(r *raft.RawNode) {
		if !n.isStranger(from) {
			n.incoming = install
			_ = r.Step(&pb.Message{Type: pb.MsgSnap.Enum(), From: &from.ID, To: &n.id, Term: &o.Term, Snapshot: o.Mark.Snapshot()})
		}
	})
	n.mu.Lock()
	needless := n.incoming == install || n.raft == nil // Raft has come as far meanwhile, or has a newer leader
	n.incoming = nil
	n.mu.Unlock()
	if needless {
		return nil
	}
	select {
	case <-install.done:
		return nil
	case <-n.ctx.Done():
		return n.ctx.Err()
	}
}
