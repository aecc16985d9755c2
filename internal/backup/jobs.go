// Package backup copies a broker's data to a file: whole, as a backup, or as an RDB file. The same jobs
// run inside a broker, for a subcommand that is connected to it, and in the subcommand on a stopped directory.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.org/broker/internal/engine"
	"example.org/broker/internal/export"
	"example.org/broker/internal/rdb"
	"example.org/broker/storage"
)

// Job makes a file of a snapshot that was taken at the given time.
type Job func(ctx context.Context, snapshot *storage.Snapshot, now int64, out Sink) error

// Sink takes a file, and what its maker has to say.
type Sink interface {
	io.Writer
	// Progress tells how much of the job is done, in any unit.
	Progress(done, total int64)
	// Note is a line for the operator.
	Note(text string)
}

// Copy is the Job that makes a backup. It fails unless every chunk that the data needs is there and sound.
func Copy(ctx context.Context, snapshot *storage.Snapshot, now int64, out Sink) error {
	inventory, err := snapshot.Inventory()
	if err != nil {
		return err
	}
	keys, err := checkWhole(ctx, inventory, now)
	if err != nil {
		return err
	}
	if _, err = snapshot.WriteTo(&counter{out: out, total: inventory.Size}); err == nil {
		out.Note(fmt.Sprintf("Keys: %d.", keys))
	}
	return err
}

// CheckWhole fails with a *storage.DamageError if a chunk that a snapshot's data needs is missing, which
// Snapshot.WriteTo alone would not notice.
func CheckWhole(ctx context.Context, snapshot *storage.Snapshot) error {
	inventory, err := snapshot.Inventory()
	if err == nil {
		_, err = checkWhole(ctx, inventory, 0) // before every deadline
	}
	return err
}

func checkWhole(ctx context.Context, inventory *storage.Inventory, now int64) (keys int64, err error) {
	defer storage.CatchDamage(&err)
	contents := engine.ReadContents(inventory.Root(), now)
	for _, db := range contents.Databases {
		for _, entry := range db {
			if keys++; entry.Object != nil {
				inventory.Check(contents.Chunks(), entry.Object)
			}
			if ctx.Err() != nil {
				return keys, context.Cause(ctx)
			}
		}
	}
	return keys, nil
}

type counter struct {
	out         Sink
	done, total int64
}

func (c *counter) Write(b []byte) (int, error) {
	c.done += int64(len(b))
	c.out.Progress(min(c.done, c.total), c.total)
	return c.out.Write(b)
}

// Export says how to make an RDB file.
type Export struct {
	export.Options
	// DryRun only says what the file would hold.
	DryRun bool
}

// Run is the Job.
func (x Export) Run(ctx context.Context, snapshot *storage.Snapshot, now int64, out Sink) error {
	file, err := export.Plan(ctx, snapshot, now, x.Options)
	if refusal, ok := errors.AsType[*export.RefusalError](err); ok {
		for _, thing := range refusal.Things {
			out.Note("  " + thing)
		}
		return fmt.Errorf("%s has no form for the above; --convert makes jobs ready, and says what it leaves out", refusal.Target)
	}
	if err == nil && !x.DryRun {
		err = file.Write(out, func(items int64) { out.Progress(min(items, file.Items), file.Items) })
	}
	if err != nil {
		return err
	}
	for _, line := range file.Losses.Converted() {
		out.Note("Converted " + line + ".")
	}
	out.Note(fmt.Sprintf("Keys: %d. RDB version %d, for %s.", file.Keys, file.Version, rdb.Readers(file.Version)))
	return nil
}

// Request returns the command that has a broker run the job.
func (x Export) Request() []string {
	words := []string{"SNAPSHOT", "EXPORT", "FOR", x.For.Name}
	for option, given := range map[string]bool{"CONVERT": x.Jobs == export.Convert, "BLOOM": x.For.Features&rdb.BloomFilters != 0, "DRYRUN": x.DryRun} {
		if given {
			words = append(words, option)
		}
	}
	return words
}
