// Package checkup verifies a broker's data, and saves what is sound of it. A check is a repair that writes
// nothing: both load all that they can, so a check tells exactly what a repair would lose.
package checkup

import (
	"context"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/storage"
)

// Options may be left zero.
type Options struct {
	Progress storage.Progress
	// StopAtGap leaves out every batch after one that is lost.
	StopAtGap bool
}

// Check reads everything in a data directory that no broker has open, and changes nothing. Damage is no
// error here, unless it leaves nothing to go by: then the error is a *storage.DamageError.
func Check(ctx context.Context, dir string, o Options) (*Report, error) {
	return Repair(ctx, dir, "", o)
}

// Repair is Check, and then makes a new data directory of what is sound.
func Repair(ctx context.Context, dir, newDir string, o Options) (*Report, error) {
	in, err := storage.Inspect(ctx, dir, o.Progress)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	report, err := examine(in, o)
	if err == nil && newDir != "" {
		err = in.Save(newDir, func(s *storage.Store) storage.State { return offline(s).State() })
	}
	return report, err
}

func offline(s *storage.Store) *engine.Engine {
	return engine.New(s, new(config.Default()), engine.Unobserved{})
}

func examine(in *storage.Inspection, o Options) (*Report, error) {
	e, report := offline(in.Store()), &Report{}
	r := newReplay(e, report, o)
	var err error
	if report.Others, err = in.Load(loading{e.State(), r}); err != nil {
		return nil, err
	}
	if in.Earlier {
		report.Others = append(report.Others, "the last checkpoint, since its root is damaged: an earlier one stands in, if any is left")
		r.doubtAll()
	}
	if err := in.Replay(r.apply, r.noteGap); err != nil {
		return nil, err
	}
	report.Faults, report.Chunks, report.Bytes, report.Keys = in.Faults, in.Chunks, in.Bytes, e.Keys()
	return report, nil
}

// loading is the engine's state, as the outermost value of a survey.
type loading struct {
	storage.State
	replay *replay
}

// Mend implements storage.Mender.
func (l loading) Mend(s *storage.Survey) (left bool) {
	r := l.replay
	for i := range config.Databases {
		db := r.engine.Keyspace.DB(i)
		lost := db.Losses(s)
		r.doubts[i].pages = lost
		if len(lost.Pages) > 0 {
			r.report.Pages = append(r.report.Pages, LostPages{i, len(lost.Pages), lost.AllPages})
		}
		for _, entry := range lost.Entries {
			loss := r.report.key(i, entry.Key)
			loss.Type, loss.Parts, loss.Gone = engine.TypeName(entry.Kind), entry.Parts, entry.Gone
			r.doubts[i].set(entry.Key, true)
		}
	}
	return true
}
