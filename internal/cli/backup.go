package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"

	"example.org/broker/internal/backup"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/exit"
	"example.org/broker/internal/export"
	"example.org/broker/internal/progress"
	"example.org/broker/internal/rdb"
	"example.org/broker/storage"
)

const (
	backupUsage = `Usage: broker backup FILE [flags]

Saves everything that a broker holds, as it is at one moment, for broker restore. The broker goes on serving.
FILE appears whole or not at all, and may be - for standard output.
`
	exportUsage = `Usage: broker export FILE.rdb [flags]

Saves a broker's data, as it is at one moment, in the oldest version of Redis's format that holds it. The broker
goes on serving. FILE appears whole or not at all, and may be - for standard output. If the data has what Redis
has no form for, such as delayed jobs, that is named and nothing is saved, unless --convert is given.
`
)

func backupData(args []string, stdout, stderr io.Writer) int {
	c := newCopier(newTool("backup", backupUsage, stdout, stderr))
	return c.main(args, func(ctx context.Context) error {
		return c.copy(ctx, backup.Copy, []string{"SNAPSHOT", "BACKUP"})
	})
}

func exportData(args []string, stdout, stderr io.Writer) int {
	t := newTool("export", exportUsage, stdout, stderr)
	convert := t.flags.Bool("convert", false, "make leased and delayed jobs ready, leave out what else has no form, and report both")
	target := t.flags.String("for", rdb.Redis88.Name, "the `server` that must load the file: "+rdb.DialectNames())
	bloom := t.flags.Bool("bloom", false, "keep Bloom filters, for a Redis with RedisBloom")
	dryRun := t.flags.Bool("dry-run", false, "only say what the file would hold; it need not be named")

	c := newCopier(t)
	c.noFile = dryRun
	return c.main(args, func(ctx context.Context) (err error) {
		job := backup.Export{DryRun: *dryRun}
		if job.For, err = rdb.FindDialect(*target); err != nil {
			return exit.Usagef("--for: %w", err)
		}
		if *convert {
			job.Jobs = export.Convert
		}
		if *bloom {
			job.For.Features |= rdb.BloomFilters
		}
		return c.copy(ctx, job.Run, job.Request())
	})
}

// copier is what backup and export share. It is the Sink of their job.
type copier struct {
	tool
	remote      backup.Remote
	remoteFlags *pflag.FlagSet
	dir         string
	noFile      *bool

	ctx    context.Context
	out    io.Writer
	size   int64
	notes  []string
	update func(share float64)
}

func newCopier(t tool) *copier {
	c := &copier{tool: t, noFile: new(bool)}
	c.remoteFlags = c.remote.Flags()
	c.flags.AddFlagSet(c.remoteFlags)
	c.flags.StringVar(&c.dir, "dir", "", "read the `directory` of a stopped broker, instead of connecting")
	return c
}

func (c *copier) copy(ctx context.Context, job backup.Job, request []string) (err error) {
	c.remoteFlags.VisitAll(func(f *pflag.Flag) {
		if f.Changed && c.dir != "" {
			err = exit.Usagef("--dir is for a stopped broker, and --%s for a running one", f.Name)
		}
	})
	if err != nil {
		return err
	}
	began := time.Now()
	path, err := c.write(func(out io.Writer) error {
		var finish func()
		c.ctx, c.out = ctx, out
		c.update, finish = progress.Show(c.stderr, c.name)
		defer finish()
		if c.dir == "" {
			return c.remote.Run(ctx, request, c)
		}
		return engine.ReadStopped(engine.DataDir(c.dir), func(snapshot *storage.Snapshot) error {
			return job(ctx, snapshot, time.Now().UnixMilli(), c)
		})
	})
	for _, note := range c.notes {
		fmt.Fprintln(c.stderr, note)
	}
	if err == nil && path != "" {
		fmt.Fprintf(c.stderr, "Wrote %d bytes to %s in %v.\n", c.size, path, time.Since(began).Round(time.Millisecond))
	}
	return err
}

// write has fill write to where the arguments say, and returns what that is called.
func (c *copier) write(fill func(io.Writer) error) (string, error) {
	if *c.noFile {
		return "", fill(io.Discard)
	}
	switch path, err := c.file(); {
	case err != nil:
		return "", err
	case path != "-":
		return path, backup.WriteFile(path, fill)
	case progress.IsTerminal(c.stdout):
		return "", exit.Usagef("standard output is a terminal")
	}
	return "standard output", fill(c.stdout)
}

func (c *copier) Write(b []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	c.size += int64(len(b))
	return c.out.Write(b)
}

func (c *copier) Progress(done, total int64) { c.update(float64(done) / float64(max(total, 1))) }

func (c *copier) Note(text string) { c.notes = append(c.notes, text) }
