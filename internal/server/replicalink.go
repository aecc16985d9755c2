package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"example.org/broker/internal/feed"
	"example.org/broker/internal/rdb"
)

// replicaLink is one replica, from its SYNC or PSYNC on.
type replicaLink struct {
	*download
	dialect rdb.Dialect
	// acknowledges is false after a plain SYNC.
	acknowledges bool

	reader  *feed.Reader  // nil until its snapshot begins, and if that fails
	sending bool          // its snapshot is accepted
	sentAt  time.Duration // when all of that was handed over, or 0
	// loaded is closed at its first acknowledgement.
	loaded chan struct{}
	online bool

	acked   int64
	ackedAt time.Duration
}

func (c *client) beginLink(acknowledges bool) *replicaLink {
	s := c.server
	link := &replicaLink{
		download: c.beginDownload("\n"), dialect: c.dialect(), acknowledges: acknowledges, loaded: make(chan struct{}), ackedAt: s.now,
	}
	c.downstream().link, s.replicas.links = link, append(s.replicas.links, link)
	return link
}

func (c *client) isReplica() bool { return c.outbound != nil && c.outbound.link != nil }

// followsFeed reports whether the feed limits how far the client may fall behind.
func (c *client) followsFeed() bool { return c.isReplica() && c.outbound.link.reader != nil }

// address is where the replica says that it listens.
func (l *replicaLink) address() (host, port string) {
	host, _, _ = net.SplitHostPort(l.client.addr)
	said := l.client.outbound
	return cmp.Or(said.host, host), strconv.FormatInt(said.port, 10)
}

func (l *replicaLink) state() string {
	switch {
	case l.online:
		return "online"
	case l.sending:
		return "send_bulk"
	}
	return "wait_bgsave"
}

// lag is the seconds since its last acknowledgement.
func (l *replicaLink) lag() int64 { return seconds(l.client.server.now - l.ackedAt) }

func (l *replicaLink) acknowledge(offset int64) {
	s := l.client.server
	l.acked, l.ackedAt = min(max(l.acked, offset), s.replicas.offset), s.now
	if l.sentAt != 0 {
		l.goOnline()
	}
}

func (l *replicaLink) goOnline() {
	if !l.online {
		l.online = true
		close(l.loaded)
		l.client.server.log.Info().Str("addr", l.client.addr).Msg("a replica follows")
	}
}

// stream sends the feed for as long as the link lasts. It runs on the download's goroutine.
func (l *replicaLink) stream(reader *feed.Reader) {
	for {
		piece, err := reader.Next()
		if err != nil || l.share(piece) != nil {
			return
		}
	}
}

// check applies the limits, and reports whether the link has ended.
func (l *replicaLink) check() (ended bool) {
	c, s := l.client, l.client.server
	switch {
	case l.reader != nil && l.reader.Err() != nil && !errors.Is(l.reader.Err(), context.Canceled):
		// The goroutine may have met the error first, and so have ended the download already.
		s.noteReplicaError(c, l.reader.Err().Error())
		l.cancel()
	case l.ctx.Err() != nil || c.closing:
	case l.acknowledges && l.sentAt != 0 && s.now-max(l.sentAt, c.activeAt) > s.replicationTimeout():
		l.drop("it has been silent for repl-timeout")
	default:
		return false
	}
	if l.reader != nil {
		l.reader.Close()
	}
	if l.online {
		s.log.Info().Str("addr", c.addr).Msg("a replica has left")
	}
	return true
}

// drop ends the link. It may be called in the middle of a request, so the connection closes afterwards.
// Nothing reaches the replica that was not released before.
func (l *replicaLink) drop(reason string) {
	if l.ctx.Err() == nil {
		l.client.server.noteReplicaError(l.client, reason)
		l.cancel()
	}
	if l.reader != nil {
		l.reader.Close()
	}
}

func (s *Server) noteReplicaError(c *client, reason string) {
	s.replicas.lastError = reason
	s.log.Warn().Str("addr", c.addr).Msg("a replica cannot follow: " + reason)
}
