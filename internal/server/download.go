package server

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/group"
	"example.org/broker/storage"
)

const (
	// A download is handed to the loop in pieces, which takes them while the client's unsent output is
	// below the window. Together they stay under smallBacklog, so the client's requests still run.
	downloadPiece  = 256 << 10
	downloadWindow = 512 << 10

	// maxSnapshots bounds the memory and the processors that their readers take.
	maxSnapshots = 16

	errTooManySnapshots command.Error = "TRYAGAIN too many copies of the data are being sent"
	errDownloading      command.Error = "ERR the connection is already being sent the data"
)

// download is output that another goroutine makes: a backup, an export, or all that a replica is sent. It
// is the last that its client gets. The goroutine waits for the client, and the loop for neither.
type download struct {
	client *client
	ctx    context.Context
	cancel context.CancelFunc
	pieces chan []byte // closed after the last
	wake   func()
	begun  bool // a piece has been made; for the goroutine

	// heartbeat is sent each second until the first piece.
	heartbeat []byte
	beatAt    time.Duration
	pinning   bool // a snapshot is, or will be, kept for it
}

func (c *client) beginDownload(heartbeat string) *download {
	s := c.server
	d := &download{client: c, pieces: make(chan []byte, 4), wake: s.poller.Wake, heartbeat: []byte(heartbeat), beatAt: s.now}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	c.replies, c.downstream().download = replyOff, d
	s.replicas.downloads = append(s.replicas.downloads, d)
	return d
}

// mayDownloadSnapshot must precede beginDownload and fromSnapshot.
func (c *client) mayDownloadSnapshot() error {
	pinning := 0
	for _, d := range c.server.replicas.downloads {
		if d.pinning {
			pinning++
		}
	}
	switch {
	case c.isDownloading():
		return errDownloading
	case pinning >= maxSnapshots:
		return errTooManySnapshots
	case c.server.group != nil && c.server.group.lacksData():
		return errCatchingUp
	}
	return nil
}

// lacksData reports whether a copy of this node's data could be far older than the group's, or empty.
func (g *member) lacksData() bool {
	return g.term == 0 && (g.isCatchingUp() ||
		!slices.ContainsFunc(g.Status().Members, func(m group.MemberStatus) bool { return m.Self && !m.Learner }))
}

func (c *client) isDownloading() bool { return c.outbound != nil && c.outbound.download != nil }

// fromSnapshot takes a snapshot. began runs on the loop at the moment that it shows, unless the client has
// left. Then send runs on a goroutine of its own, with that moment's time, and after it rest, which needs
// the snapshot no longer and is told how send ended.
func (d *download) fromSnapshot(began func(), send func(*storage.Snapshot, int64) error, rest func(error)) {
	s := d.client.server
	var now int64
	d.pinning = true
	s.Store.RequestSnapshot(func() {
		if now = s.Keyspace.Now; d.ctx.Err() == nil {
			began()
		}
	}, func(snapshot *storage.Snapshot) {
		d.run(func() {
			err := d.ctx.Err()
			if err == nil {
				err = send(snapshot, now)
			}
			snapshot.Close()
			s.poller.Post(func() { d.pinning = false })
			if storage.IsRevoked(err) {
				err = errors.New("the server has stopped, or replaced its data")
			}
			rest(err)
		})
	})
}

// run starts the goroutine.
func (d *download) run(produce func()) {
	go func() {
		produce()
		close(d.pieces)
		d.wake()
	}()
}

// Write implements io.Writer for the goroutine.
func (d *download) Write(b []byte) (int, error) {
	for piece := range slices.Chunk(b, downloadPiece) {
		if err := d.share(bytes.Clone(piece)); err != nil {
			return 0, err
		}
	}
	return len(b), nil
}

// share is Write for up to a downloadPiece of bytes that never change.
func (d *download) share(piece []byte) error {
	select {
	case d.pieces <- piece:
		d.begun = true
		d.wake()
		return nil
	case <-d.ctx.Done():
		return d.ctx.Err()
	}
}

// serve gives the client what is ready, and reports whether the download is over.
func (d *download) serve() (over bool) {
	c, s := d.client, d.client.server
	switch {
	case c.closing:
		return true
	case d.ctx.Err() != nil:
		c.close()
		return true
	case (d.pinning || !c.followsFeed()) && c.socketFull && s.now-c.sentAt > s.replicationTimeout():
		c.drop("it has not read the data that it asked for within repl-timeout")
		return true
	}
	before := c.out.Len()
	if d.heartbeat != nil && s.now-d.beatAt >= time.Second {
		d.beatAt = s.now
		c.out.Append(d.heartbeat)
	}
	for taking := true; taking && c.out.Len() < downloadWindow; {
		select {
		case piece, open := <-d.pieces:
			if taking, over, d.heartbeat = open, !open, nil; open {
				c.out.Share(piece)
			}
		default:
			taking = false
		}
	}
	if full := c.out.Len() >= downloadWindow; c.out.Len() > before {
		c.hasReply = true
		if c.settle(); full && !c.socketFull {
			d.wake() // there may be more, and nothing else would say so
		}
	}
	return over
}

// end stops the goroutine, and has the connection closed after the output so far.
func (d *download) end() {
	if d.cancel(); !d.client.closing {
		d.client.finish()
	}
}

func (s *Server) replicationTimeout() time.Duration {
	return time.Duration(s.config.Following.Timeout) * time.Second
}
