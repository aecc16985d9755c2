package server

import (
	"example.org/broker/internal/backup"
	"example.org/broker/internal/command"
	"example.org/broker/internal/export"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/replica"
	"example.org/broker/storage"
)

var snapshotCommands = family{Group: "server", Commands: []def{
	{Name: "snapshot", Summary: "Sends a copy of all data, as a series of replies. The broker's subcommands use it.", Arity: -2},
	{
		Name: "snapshot|backup", Summary: "Sends what broker backup saves, and closes the connection.",
		Arity: 2, Flags: sendsEverything, Run: func(c *client) error { return c.sendCopy("a backup", backup.Copy) },
	},
	{
		Name: "snapshot|export", Syntax: "[FOR target] [CONVERT] [BLOOM] [DRYRUN]", Summary: "Sends what broker export saves, and closes the connection.",
		Arity: -2, Flags: sendsEverything, Run: (*client).snapshotExport,
	},
}}

func (c *client) snapshotExport() (err error) {
	job := backup.Export{Options: export.Options{For: rdb.Redis88}}
	var modules rdb.Features
	for args := c.call.Args[2:]; len(args) > 0; args = args[1:] {
		switch {
		case command.Is(args[0], "CONVERT"):
			job.Jobs = export.Convert
		case command.Is(args[0], "BLOOM"):
			modules = rdb.BloomFilters
		case command.Is(args[0], "DRYRUN"):
			job.DryRun = true
		case command.Is(args[0], "FOR") && len(args) > 1:
			args = args[1:]
			if job.For, err = rdb.FindDialect(string(args[0])); err != nil {
				return command.Error("ERR " + err.Error())
			}
		default:
			return command.ErrSyntax
		}
	}
	job.For.Features |= modules
	return c.sendCopy("an export", job.Run)
}

func (c *client) sendCopy(what string, job backup.Job) error {
	if err := c.mayDownloadSnapshot(); err != nil {
		return err
	}
	s, d := c.server, c.beginDownload(backup.Heartbeat)
	out := backup.NewSender(d.share)
	if st := s.standing(); st.follows && st.link != replica.Connected {
		out.Note("The broker has no link to the server that it follows, so this copy may lack any number of writes.")
	}
	d.fromSnapshot(func() {}, func(snapshot *storage.Snapshot, now int64) error {
		return job(d.ctx, snapshot, now, out)
	}, func(err error) { s.logDownload(c, what, out.End(err)) })
	return nil
}
