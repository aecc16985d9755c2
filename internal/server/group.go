package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"example.org/broker/internal/backup"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/group"
	"example.org/broker/storage"
	"example.org/broker/storage/disk"
)

// member is the server as a node of a replicated group.
//
// The leader runs commands as a single node does, and its batches are committed by the group instead of the
// journal (leadership.go). A follower is read-only, and replays them.
type member struct {
	*group.Node
	store    *storage.Member
	progress group.Progress

	// term is that in which this server runs commands as the leader, or 0. Raft may have ended it already.
	term        uint64
	appliedTerm uint64
	barrier     uint64 // that the batch on its way waits for, if it has no records
	refused     bool   // the batch was not even proposed
	// seenThrough is the last entry that was applied before a restart or a rewind. Up to there the data
	// is older than what clients have seen, and its messages have been delivered.
	seenThrough uint64

	leader    string // its address for clients, or "" while there is none
	announced string // the last leader that subscribers were told of
	changes   uint64 // as of which these two hold

	handingOver bool
	handOver    func() // to be called once no write is on its way
	relay
}

// openData recovers the store and, in a group, starts the node.
func (s *Server) openData(fsys disk.FS) error {
	peers, err := s.listenForPeers()
	if err != nil {
		return err
	}
	s.Engine, err = engine.Open(storage.Options{
		Dir: engine.DataDir(s.config.Dir), Log: s.log, Wake: s.poller.Wake, FS: fsys,
		Resident: true, Member: peers != nil, Refill: s.isRefilling(),
	}, &s.config, observer{s})
	switch {
	case peers == nil:
		return err
	case err != nil:
		return errors.Join(s.setAsideIfDamaged(err, len(s.config.Group.Peers)), peers.Close())
	}
	if err = s.joinGroup(peers); err != nil {
		return errors.Join(err, peers.Close(), s.Store.Close())
	}
	return nil
}

// listenForPeers checks the settings of a group, and returns nil for a single node.
func (s *Server) listenForPeers() (net.Listener, error) {
	cfg := &s.config.Group
	switch {
	case cfg.Node == "" && len(cfg.Peers) == 0:
		return nil, nil
	case cfg.Peers[cfg.Node] == "":
		return nil, errors.New("a member of a group needs both node and peers, and its own name among the peers")
	case s.config.Port == 0 && s.config.TLS.Port == 0 && cfg.Announce == "":
		return nil, errors.New("a member of a group needs a port or a tls-port, to which Sentinel clients can be sent")
	case cfg.Secret == "" && !s.users.Default().Open():
		return nil, errors.New("clients need a password, so peers must too: give all nodes the same peer-secret")
	}
	address, err := net.ResolveTCPAddr("tcp", cmp.Or(cfg.Bind, cfg.Peers[cfg.Node]))
	if err != nil {
		return nil, fmt.Errorf("peers: %w", err)
	}
	if cfg.Secret == "" && !isLocal(address) {
		return nil, fmt.Errorf("the peer port %s is not on loopback: give all nodes the same peer-secret", address)
	}
	l, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	return l, nil
}

// joinGroup starts the node, as a follower, on a store that has been recovered.
func (s *Server) joinGroup(peers net.Listener) (err error) {
	cfg, store := &s.config.Group, s.Store.Member()
	if u := s.Upstream(); s.config.Following.Master != "" || u.Master != "" && u.Store == s.Store.ID() {
		return errors.New("a member of a group cannot follow a master: cut over as a single node first, and leave replicaof out")
	}
	host, _, _ := net.SplitHostPort(cfg.Peers[cfg.Node])
	o := group.Options{
		Name: cfg.Node, Peers: cfg.Peers, Listener: peers, Secret: cfg.Secret, RunID: s.runID, HasData: !s.IsEmpty(),
		Announce: cmp.Or(cfg.Announce, net.JoinHostPort(host, strconv.FormatInt(cmp.Or(s.config.Port, s.config.TLS.Port), 10))),
		Log:      store.Log, Staging: s.incomingDir(), Snapshot: s.snapshot,
		Wake: s.poller.Wake, Logger: s.log, ElectionTimeout: time.Duration(cfg.ElectionTimeout) * time.Millisecond,
	}
	if cfg.TLS {
		if o.TLS, err = peerTLS(&s.config); err != nil {
			return fmt.Errorf("peer-tls: %w", err)
		}
	}
	g := &member{store: store, seenThrough: store.Log.State().Commit}
	if g.Node, err = group.Start(o); err != nil {
		return err
	}
	s.group, store.Propose, s.Relayed = g, s.propose, s.deliverRelayed
	s.setReadOnly(true)
	return nil
}

// peerTLS has a node check the certificate of the peer that it calls. The caller proves itself by the secret.
func peerTLS(cfg *config.Config) (*tls.Config, error) {
	certificate, err := tls.LoadX509KeyPair(cfg.Path(cfg.TLS.CertFile), cfg.Path(cfg.TLS.KeyFile))
	if err != nil {
		return nil, fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	authorities, err := loadAuthorities(cfg)
	return &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: authorities, MinVersion: tls.VersionTLS13}, err
}

// snapshot returns one that lacks nothing. It must not be called by the loop.
func (s *Server) snapshot(ctx context.Context) (*storage.Snapshot, error) {
	taken := make(chan *storage.Snapshot)
	s.poller.Post(func() {
		s.Store.RequestSnapshot(func() {}, func(snapshot *storage.Snapshot) {
			select {
			case taken <- snapshot:
			case <-ctx.Done():
				snapshot.Close()
			}
		})
	})
	select {
	case snapshot := <-taken:
		if err := backup.CheckWhole(ctx, snapshot); err != nil {
			snapshot.Close()
			return nil, err
		}
		return snapshot, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// leaveGroup takes the place of a last flush. A leader waits a moment for its writes, and hands over.
func (s *Server) leaveGroup() {
	g := s.group
	for deadline := time.Now().Add(time.Second); s.Store.Err() == nil && !g.store.Settled() && time.Now().Before(deadline); {
		s.Store.Commit()
		time.Sleep(time.Millisecond)
		s.advanceGroup()
	}
	if g.term != 0 && s.Store.Err() == nil && g.store.Settled() && g.HandOver("") == nil {
		s.advanceGroup()
	}
	g.Close()
}
