package server

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/export"
	"example.org/broker/internal/feed"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/resp"
	"example.org/broker/storage"
)

const sendsEverything = command.Admin | command.NoScript | command.NoMulti

var syncCommands = family{Group: "server", Commands: []def{
	{
		Name: "sync", Summary: "Sends all data as an RDB file, and then every change.",
		Arity: 1, Flags: sendsEverything, Run: (*client).sync,
	},
	{
		Name: "psync", Syntax: "replicationid offset", Summary: "SYNC for a replica, which may resume where it was.",
		Arity: -3, Flags: sendsEverything, Run: (*client).psync,
	},
	{
		Name: "replconf", Syntax: "[option value [option value ...]]", Summary: "Tells the server about the replica that sends it.",
		Arity: -1, Flags: command.Admin | command.NoScript | command.Loading | command.Stale | command.AllowBusy, Run: (*client).replconf,
	},
}}

const (
	errPassesNothingOn command.Error = "NOMASTERLINK this server follows another, and cannot be followed itself"

	// A refused replica asks again each second, and each look at the data takes a checkpoint and a pass
	// over the keys. So a refusal stands for a while, and for ten times as long as it took.
	refusalStands = 3 * time.Second
)

type refusedSync struct {
	dialect rdb.Dialect
	until   time.Duration
	err     error
}

func (c *client) sync() error {
	if c.downstream().fileOnly {
		return c.sendFileOnly("")
	}
	return c.fullSync(false)
}

func (c *client) psync() error {
	s, rs, args := c.server, &c.server.replicas, c.call.Args
	next, err := command.Int(args[2])
	switch {
	case err != nil:
		return err
	case len(args) > 3 && command.Is(args[3], "FAILOVER"):
		return command.Error("ERR PSYNC FAILOVER is not supported")
	case c.isDownloading():
		return errDownloading
	case c.downstream().fileOnly:
		return c.sendFileOnly(fmt.Sprintf("+FULLRESYNC %s %d\r\n", newMark(), 0))
	}
	if offset := next - 1; rs.feed != nil && string(args[1]) == rs.id && rs.neededAfter(offset)&^c.dialect().Features == 0 {
		if reader := rs.feed.ReaderAt(offset); reader != nil {
			c.resume(reader)
			return nil
		}
	}
	if string(args[1]) != "?" {
		s.stats.syncs.failedPartial++
	}
	return c.fullSync(true)
}

func (c *client) resume(reader *feed.Reader) {
	s, link, answer := c.server, c.beginLink(true), "+CONTINUE\r\n"
	if c.outbound.psync2 {
		answer = "+CONTINUE " + s.replicas.id + "\r\n"
	}
	s.stats.syncs.partial++
	link.reader, link.sentAt = reader, s.now
	link.goOnline()
	link.run(func() {
		if link.share([]byte(answer)) == nil {
			link.stream(reader)
		}
	})
}

// sendFileOnly is an export, as redis-cli --rdb asks for it.
func (c *client) sendFileOnly(answer string) error {
	if err := c.mayDownloadSnapshot(); err != nil {
		return err
	}
	s, d := c.server, c.beginDownload("\n")
	options, marked := export.Options{For: rdb.Redis88, Scope: c.outbound.scope}, c.outbound.takesMark
	if s.config.Replicas.BloomFilters {
		options.For.Features |= rdb.BloomFilters
	}
	d.fromSnapshot(func() {}, func(snapshot *storage.Snapshot, now int64) error {
		file, err := export.Plan(d.ctx, snapshot, now, options)
		if _, refused := errors.AsType[*export.RefusalError](err); refused {
			err = fmt.Errorf("%w; broker export --convert can convert them", err)
		}
		if err != nil {
			return err
		}
		return d.sendFile(file, answer, marked, func() {})
	}, func(err error) {
		s.logDownload(c, "an RDB file", err)
		d.refuse(err)
	})
	return nil
}

func (c *client) fullSync(acknowledges bool) error {
	s, rs := c.server, &c.server.replicas
	switch err := c.mayDownloadSnapshot(); {
	case err != nil:
		return err
	case s.readOnly:
		return errPassesNothingOn
	case s.now < rs.refusal.until && rs.refusal.dialect == c.dialect():
		return command.Error("ERR " + rs.refusal.err.Error())
	}
	f := fullSync{replicaLink: c.beginLink(acknowledges), server: s, askedAt: s.now, marked: c.outbound.takesMark}
	f.fromSnapshot(f.begin, f.send, f.follow)
	return nil
}

// fullSync brings a replica to the feed. begin runs on the loop, and then the others on the download's goroutine.
type fullSync struct {
	*replicaLink
	server  *Server
	askedAt time.Duration
	marked  bool // the file may end with a mark instead of beginning with its size

	answer string
	start  *feed.Reader
}

func (f *fullSync) begin() {
	s, rs := f.server, &f.server.replicas
	if rs.mirror != nil {
		s.mirrorRequest()
	}
	if f.ctx.Err() != nil {
		return
	}
	if rs.mirror == nil {
		s.startFeed()
	}
	rs.mirror.Reselect()
	s.stats.syncs.full++
	f.start = rs.feed.ReaderAt(rs.offset)
	if f.reader = f.start; f.acknowledges {
		f.answer = fmt.Sprintf("+FULLRESYNC %s %d\r\n", rs.historyID(), rs.offset)
	}
}

func (f *fullSync) send(snapshot *storage.Snapshot, now int64) error {
	s, options := f.server, export.Options{For: f.dialect, Jobs: export.Withhold}
	if !f.acknowledges {
		options.Jobs = export.Refuse // it may be a tool that only saves the file
	}
	file, err := export.Plan(f.ctx, snapshot, now, options)
	if _, refused := errors.AsType[*export.RefusalError](err); refused && f.acknowledges {
		s.poller.Post(func() {
			s.replicas.refusal = refusedSync{f.dialect, s.now + refusalStands + 10*(s.now-f.askedAt), err}
		})
	}
	if err != nil {
		return err
	}
	if withheld := file.Losses.Withheld(); withheld != nil {
		s.log.Warn().Str("addr", f.client.addr).Strs("withheld", withheld).Msg("a replica gets jobs only while they are ready, and no policies")
	}
	s.poller.Post(func() { f.sending = true })
	// That is noted before the end of the file can arrive, and so before the acknowledgement.
	return f.sendFile(file, f.answer, f.marked, func() {
		s.poller.Post(func() {
			if f.sentAt = s.now; !f.marked {
				f.goOnline()
			}
		})
	})
}

// follow sends the feed. A replica finds the mark only if nothing follows it, so it must answer first.
func (f *fullSync) follow(err error) {
	if err != nil {
		if f.ctx.Err() == nil {
			f.server.poller.Post(func() { f.giveUp(err) }) // before the replica can hear of it
		}
		f.refuse(err)
		return
	}
	select {
	case <-f.loaded:
		f.stream(f.start)
	case <-f.ctx.Done():
	}
}

// giveUp notes why the snapshot was not sent, and takes the link off the feed, which then cannot end it for
// another reason.
func (f *fullSync) giveUp(err error) {
	f.server.noteReplicaError(f.client, err.Error())
	if f.reader != nil {
		f.reader.Close()
		f.reader = nil
	}
}

// refuse answers with an error, if there is one and no other answer has begun.
func (d *download) refuse(err error) {
	if err != nil && !d.begun {
		var w resp.Writer
		w.Error(command.Error("ERR " + err.Error()))
		_ = d.share(w.Drain(nil)) // or nobody is there to be told
	}
}

// sendFile sends an answer, and then an RDB file after its size or between two marks.
func (d *download) sendFile(file *export.Export, answer string, marked bool, nearlyDone func()) error {
	var header, mark string
	if marked {
		mark = newMark()
		header = "EOF:" + mark
	} else if size, err := file.Size(d.ctx); err == nil {
		header = fmt.Sprint(size)
	} else {
		return err
	}
	_, err := io.WriteString(d, answer+"$"+header+"\r\n")
	if err == nil {
		err = file.Write(d, nil)
	}
	if err == nil {
		nearlyDone()
		_, err = io.WriteString(d, mark)
	}
	return err
}

// logDownload may be called by any goroutine.
func (s *Server) logDownload(c *client, what string, err error) {
	if err == nil {
		s.log.Info().Str("addr", c.addr).Msg("sent " + what)
	} else {
		s.log.Warn().Str("addr", c.addr).Str("error", strings.ReplaceAll(err.Error(), "context canceled", "the client has left")).Msg("did not send " + what)
	}
}
