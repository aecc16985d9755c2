package group

import (
	"encoding/binary"
	"os"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/storage"
	"example.org/broker/storage/raftlog"
)

// step lets a function use Raft, with n.mu held, and then hands out whatever became ready.
func (n *Node) step(use func(*raft.RawNode)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.raft == nil {
		return
	}
	defer n.catchLogFailure()
	for use(n.raft); n.raft != nil && n.raft.HasReady(); {
		n.handOut(n.raft.Ready())
	}
}

// catchLogFailure is deferred around Raft, which panics with the error of a log that it cannot read.
func (n *Node) catchLogFailure() {
	switch cause := recover().(type) {
	case nil:
	case *storage.DamageError:
		n.fail(cause)
	case *os.PathError:
		n.fail(cause)
	default:
		panic(cause)
	}
}

func (n *Node) handOut(ready raft.Ready) {
	if ready.SoftState != nil {
		n.progress.Leading = 0
		if ready.RaftState == raft.StateLeader {
			n.progress.Leading = n.raft.BasicStatus().GetTerm()
		}
		n.announceChange()
	}
	for _, read := range ready.ReadStates {
		n.progress.Confirmed = max(n.progress.Confirmed, binary.BigEndian.Uint64(read.RequestCtx))
		n.announceNews()
	}
	for _, m := range ready.Messages {
		switch m.GetTo() {
		case raft.LocalAppendThread:
			n.queueAppend(m)
		case raft.LocalApplyThread:
			n.commit(m.Entries)
			n.respond(m)
		default:
			n.send(m)
		}
	}
}

// commit makes changes of members at once. Batches wait for the server, which reads them from the log.
func (n *Node) commit(entries []*pb.Entry) {
	for _, e := range entries {
		if e.GetType() == pb.EntryConfChange {
			n.applyChange(e)
		}
		n.progress.Committed = e.GetIndex()
	}
	n.announceNews()
}

// respond delivers what waited for some local work.
func (n *Node) respond(done *pb.Message) {
	for _, m := range done.Responses {
		if m.GetTo() == n.id {
			_ = n.raft.Step(m) // it is refused only if this node has been removed
		} else {
			n.send(m)
		}
	}
}

// write is some work for the goroutine that writes the log.
type write struct {
	message *pb.Message
	install *Install // with a snapshot
}

func (n *Node) queueAppend(m *pb.Message) {
	w := write{message: m}
	if m.Snapshot != nil {
		w.install, n.incoming = n.incoming, nil
	}
	n.writes = append(n.writes, w)
	if len(m.Responses) > 0 { // a commit index alone can wait for the next record
		n.wakeWriter()
	}
}

func (n *Node) wakeWriter() {
	select {
	case n.toWrite <- struct{}{}:
	default:
	}
}

// writeLog stores all that Raft has asked for meanwhile with one sync, and then lets the responses go.
func (n *Node) writeLog() {
	w := logWriter{Node: n, state: n.log.State()}
	for {
		select {
		case <-n.ctx.Done():
			return
		case <-n.toWrite:
		}
		n.mu.Lock()
		writes := n.writes
		n.writes, w.mustCommit = nil, n.changed
		n.mu.Unlock()

		err := w.store(writes)
		n.step(func(*raft.RawNode) {
			if err != nil {
				n.fail(err)
				return
			}
			for _, done := range writes {
				n.respond(done.message)
			}
		})
	}
}

type logWriter struct {
	*Node
	state   raftlog.State
	entries []*pb.Entry
	// mustCommit is the last change of members. A restart would undo it unless the log says that it is committed.
	mustCommit uint64
}

func (w *logWriter) store(writes []write) error {
	for _, next := range writes {
		m := next.message
		if m.Term != nil {
			w.state.Term, w.state.Vote = m.GetTerm(), m.GetVote()
		}
		// The commit index comes after a snapshot: before, it would vouch for entries that the snapshot replaces.
		if next.install != nil {
			if err := w.flush(); err != nil {
				return err
			}
			if err := w.install(w.state, next.install); err != nil {
				return err
			}
		}
		w.state.Commit = max(w.state.Commit, m.GetCommit())
		w.entries = raftlog.Overwrite(w.entries, m.Entries)
	}
	return w.flush()
}

func (w *logWriter) flush() error {
	entries, stored := w.entries, w.log.State()
	sameAsStored := w.state.Term == stored.Term && w.state.Vote == stored.Vote && stored.Commit >= min(w.mustCommit, w.state.Commit)
	if w.entries = nil; len(entries) == 0 && (w.state.Term < stored.Term || sameAsStored) {
		return nil
	}
	return w.log.Append(w.state, entries)
}

// install has the server put its store at a mark. The log must not be written meanwhile.
func (n *Node) install(state raftlog.State, install *Install) error {
	if err := n.log.Append(state, nil); err != nil {
		return err
	}
	n.mu.Lock()
	n.progress.Install = install
	n.announceNews()
	n.mu.Unlock()
	select {
	case <-n.ctx.Done():
		return n.ctx.Err()
	case <-install.done:
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	install.Mark.Refill = false
	n.standAt(install.Mark)
	n.announceChange()
	return nil
}
