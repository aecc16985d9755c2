package server

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"example.org/broker/internal/feed"
	"example.org/broker/internal/mirror"
	"example.org/broker/internal/rdb"
)

// replicas is the server's side of Redis's replication, by which others follow it:
//
//	keyspace ─▶ mirror ─▶ feed ── once committed ──▶ a download for each replica, after its snapshot
//
// Until the first of them asks, and again after repl-backlog-ttl, there is no mirror and no feed.
type replicas struct {
	downloads []*download // backups and exports too
	links     []*replicaLink
	awaiting  []*client // those that may be blocked in WAIT

	id     string // of the history that the offsets count
	offset int64  // of the feed's end
	mirror *mirror.Mirror
	feed   *feed.Feed

	uncommitted []feedMark
	released    int64
	lastChange  int64     // the offset after it
	lastAsked   int64     // the offset before the last request for acknowledgements
	lastNeeded  [16]int64 // the offset after the last effect that needed each of the rdb.Features

	pingedAt, leftAt time.Duration
	refusal          refusedSync
	lastError        string
}

type syncStats struct{ full, partial, failedPartial int64 }

// feedMark says that the feed may be sent up to an offset once a batch is committed.
type feedMark struct {
	offset int64
	batch  uint64
}

const (
	noHistory = "0000000000000000000000000000000000000000"

	pingCommand = "*1\r\n$4\r\nPING\r\n"
	ackRequest  = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n"
)

// Write adds to the feed.
func (rs *replicas) Write(b []byte) (int, error) {
	rs.offset += int64(len(b))
	return rs.feed.Write(b)
}

func (rs *replicas) historyID() string {
	if rs.id == "" {
		rs.id = newMark()
	}
	return rs.id
}

// newMark returns 40 characters that occur nowhere else.
func newMark() string {
	var random [20]byte
	rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

func (s *Server) feedLimits() feed.Limits {
	cfg := &s.config.Replicas
	return feed.Limits{Backlog: cfg.BacklogSize, Lag: max(cfg.BufferSize, cfg.BacklogSize)}
}

// startFeed must be called between requests.
func (s *Server) startFeed() {
	rs := &s.replicas
	rs.mirror, rs.feed = mirror.New(s.Commands()), feed.New(s.config.Dir, s.Store.Surplus, rs.offset, s.feedLimits())
	rs.released, rs.lastChange, rs.pingedAt = rs.offset, rs.offset, s.now
	s.Keyspace.SetMirror(rs.mirror)
}

// dropReplicas disconnects all replicas and ends their history, so that each needs a full sync. It must
// be called when the data stops following from what they were sent, before the next round.
func (s *Server) dropReplicas(reason string) {
	rs := &s.replicas
	for _, link := range rs.links {
		link.drop(reason)
	}
	if rs.feed != nil {
		s.Keyspace.SetMirror(nil)
		rs.feed.Close()
	}
	rs.id, rs.mirror, rs.feed, rs.uncommitted, rs.refusal = "", nil, nil, nil, refusedSync{}
}

// endDownloads is for a server that stops.
func (s *Server) endDownloads() {
	for _, d := range s.replicas.downloads {
		d.cancel()
	}
	if s.replicas.feed != nil {
		s.replicas.feed.Close()
	}
}

// mirrorRequest adds the effects of a request, or of some timers, to the feed. There must be a mirror.
func (s *Server) mirrorRequest() {
	rs := &s.replicas
	if s.scripts.busy {
		return // the script's own request goes on
	}
	before := rs.offset
	needs, err := rs.mirror.EndRequest(rs)
	if err != nil {
		s.dropReplicas(err.Error())
		return
	}
	if rs.offset > before {
		rs.lastChange = rs.offset
		s.markFeed()
	}
	if needs.Features == 0 {
		return
	}
	for left := needs.Features; left != 0; left &= left - 1 {
		rs.lastNeeded[bits.TrailingZeros16(uint16(left))] = rs.offset
	}
	for _, link := range rs.links {
		if lacking := needs.Features &^ link.dialect.Features; lacking != 0 && link.reader != nil {
			link.drop(fmt.Sprintf("%s has no form for %s, as in %q", link.dialect.Name, lacking, needs.Key))
		}
	}
}

// neededAfter returns the features that the feed needs from an offset on.
func (rs *replicas) neededAfter(offset int64) (needed rdb.Features) {
	for bit, last := range rs.lastNeeded {
		if last > offset {
			needed |= 1 << bit
		}
	}
	return needed
}

// markFeed has all that is in the feed wait for the latest batch.
func (s *Server) markFeed() {
	rs, batch := &s.replicas, s.Store.Latest()
	if last := len(rs.uncommitted) - 1; last >= 0 && rs.uncommitted[last].batch == batch {
		rs.uncommitted[last].offset = rs.offset
	} else {
		rs.uncommitted = append(rs.uncommitted, feedMark{rs.offset, batch})
	}
}

func (s *Server) tellReplicas(command string) {
	_, _ = s.replicas.Write([]byte(command)) // a feed does not fail
	s.markFeed()
}

// mirrorMessage passes what a command has published on to the subscribers of replicas.
func (c *client) mirrorMessage(cmd *entry, args [][]byte) {
	if cmd.Name == "publish" || cmd.Name == "spublish" {
		c.server.replicas.mirror.Relay(c.call.DB, args)
	}
}

// serveDownloads is a round's work for replicas, backups and exports. It follows the commit.
func (s *Server) serveDownloads() {
	rs := &s.replicas
	if rs.mirror != nil {
		s.mirrorRequest()
	}
	if len(rs.links) > 0 {
		rs.links, rs.leftAt = slices.DeleteFunc(rs.links, (*replicaLink).check), s.now
	}
	if rs.feed != nil {
		s.tendFeed()
	}
	if len(rs.awaiting) > 0 {
		s.answerWaits()
	}
	rs.downloads = slices.DeleteFunc(rs.downloads, func(d *download) bool {
		over := d.serve()
		if over {
			d.end()
		}
		return over
	})
}

func (s *Server) tendFeed() {
	rs, cfg := &s.replicas, &s.config.Replicas
	if len(rs.links) == 0 && cfg.BacklogTTL > 0 && seconds(s.now-rs.leftAt) >= cfg.BacklogTTL {
		s.dropReplicas("")
		return
	}
	if len(rs.links) > 0 && seconds(s.now-rs.pingedAt) >= cfg.PingPeriod {
		rs.pingedAt = s.now
		s.tellReplicas(pingCommand)
	}
	if len(rs.awaiting) > 0 && rs.lastAsked < rs.lastChange {
		rs.lastAsked = rs.offset
		s.tellReplicas(ackRequest)
	}
	committed := 0
	for ; committed < len(rs.uncommitted) && rs.uncommitted[committed].batch <= s.Store.Committed(); committed++ {
		rs.released = rs.uncommitted[committed].offset
	}
	rs.uncommitted = slices.Delete(rs.uncommitted, 0, committed)
	rs.feed.Release(rs.released, s.feedLimits())
}

// infoReplicas adds the part of INFO replication that is about those who follow this server.
func (s *Server) infoReplicas(r *report, history string, offset int64) {
	rs := &s.replicas
	r.add("connected_slaves", len(rs.links))
	s.infoLinks(r, "slave")
	r.add("master_failover_state", "no-failover")
	r.add("master_replid", history)
	r.add("master_replid2", noHistory)
	r.add("master_repl_offset", offset)
	r.add("second_repl_offset", -1)
	s.infoFeed(r)
}

func (s *Server) infoLinks(r *report, prefix string) {
	if cfg := &s.config.Replicas; cfg.MinToWrite > 0 && cfg.MaxLag > 0 {
		r.add("min_slaves_good_slaves", s.goodReplicas())
	}
	for i, link := range s.replicas.links {
		host, port := link.address()
		r.add(fmt.Sprint(prefix, i), fmt.Sprintf("ip=%s,port=%s,state=%s,offset=%d,lag=%d", host, port, link.state(), link.acked, link.lag()))
	}
}

func (s *Server) infoFeed(r *report) {
	rs := &s.replicas
	r.add("repl_backlog_active", rs.feed != nil)
	r.add("repl_backlog_size", s.config.Replicas.BacklogSize)
	var first, length, memory, disk int64
	if rs.feed != nil {
		start, end := rs.feed.Span()
		first, length = start+1, end-start
		memory, disk = rs.feed.Usage()
	}
	r.add("repl_backlog_first_byte_offset", first)
	r.add("repl_backlog_histlen", length)
	r.add("repl_buffer_memory", memory)
	r.add("repl_buffer_disk", disk)
	r.add("downloads", len(rs.downloads))
	if rs.lastError != "" {
		r.add("last_replica_error", rs.lastError)
	}
}

func (s *Server) infoSyncs(r *report) {
	r.add("sync_full", s.stats.syncs.full)
	r.add("sync_partial_ok", s.stats.syncs.partial)
	r.add("sync_partial_err", s.stats.syncs.failedPartial)
}

func (s *Server) onlineReplicas() (replicas [][3]string) {
	for _, link := range s.replicas.links {
		if link.online {
			host, port := link.address()
			replicas = append(replicas, [3]string{host, port, fmt.Sprint(link.acked)})
		}
	}
	return replicas
}
