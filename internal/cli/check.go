package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.org/broker/internal/checkup"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/exit"
	"example.org/broker/internal/progress"
	"example.org/broker/storage"
)

const (
	checkUsage = `Usage: broker check DIR

Reads all the data of a stopped broker, and says which files are damaged and what a repair would lose. It changes
nothing. DIR is what the broker is given as --dir.

Exits with 0 if all is sound, 3 if there is damage, and 1 if it cannot tell.
`
	repairUsage = `Usage: broker repair DIR NEW [--stop-at-gap]

Saves what is sound of a stopped broker's data into NEW, and says what is lost. It changes nothing in DIR. Both
are what the broker is given as --dir, and NEW must have no data yet.

Exits with 0 if nothing is lost, 3 if NEW lacks something, and 1 if NEW was not made.
`
	exitDamaged = 3
)

func checkData(args []string, stdout, stderr io.Writer) (code int) {
	t := newTool("check", checkUsage, stdout, stderr)
	given := t.flags.String("dir", "", "another way to name `DIR`")
	failed := t.main(args, func(ctx context.Context) error {
		dirs, err := t.dirs(*given, 1)
		if err != nil {
			return err
		}
		report, err := checkup.Check(ctx, findData(dirs[0]), checkup.Options{Progress: t.progress})
		if _, isDamage := errors.AsType[*storage.DamageError](err); isDamage {
			code = exitDamaged
		}
		if err != nil {
			return err
		}
		verdict := "is sound."
		switch {
		case !report.Whole():
			code, verdict = exitDamaged, "is damaged. broker repair saves all but what is listed as lost."
		case !report.Sound():
			code, verdict = exitDamaged, "is damaged, but broker repair saves all of its data."
		}
		return t.conclude(report, dirs[0], verdict)
	})
	return cmp.Or(code, failed)
}

func repairData(args []string, stdout, stderr io.Writer) (code int) {
	t := newTool("repair", repairUsage, stdout, stderr)
	given := t.flags.String("dir", "", "another way to name `DIR`")
	o := checkup.Options{Progress: t.progress}
	t.flags.BoolVar(&o.StopAtGap, "stop-at-gap", false, "leave out the journal after a lost batch, so that no transaction is applied in part")
	failed := t.main(args, func(ctx context.Context) error {
		dirs, err := t.dirs(*given, 2)
		if err != nil {
			return err
		}
		from, to := findData(dirs[0]), engine.DataDir(dirs[1])
		if err := checkDestination(from, to); err != nil {
			return err
		}
		report, err := checkup.Repair(ctx, from, to, o)
		if err != nil {
			return err
		}
		verdict := "has all the data."
		if !report.Whole() {
			code, verdict = exitDamaged, "has all but what is listed as lost."
		}
		return t.conclude(report, dirs[1], verdict)
	})
	return cmp.Or(failed, code)
}

// dirs returns the arguments that are no flags, after the one that --dir may have given.
func (t tool) dirs(given string, count int) ([]string, error) {
	dirs := t.flags.Args()
	if given != "" {
		dirs = append([]string{given}, dirs...)
	}
	if len(dirs) != count || dirs[0] == "" || dirs[count-1] == "" {
		return nil, exit.Usagef("name %s", [...]string{"one directory", "the damaged directory and a new one"}[count-1])
	}
	return dirs, nil
}

func (t tool) progress(phase string) (update func(float64), finish func()) {
	return progress.Show(t.stderr, phase)
}

func (t tool) conclude(report *checkup.Report, dir, verdict string) error {
	if err := report.Print(t.stdout); err != nil {
		return err
	}
	_, err := fmt.Fprintln(t.stdout, dir, verdict)
	return err
}

// findData takes a broker's --dir, or the directory of the data itself.
func findData(dir string) string {
	inner := engine.DataDir(dir)
	if info, err := os.Stat(inner); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return dir
	}
	return inner
}

// checkDestination refuses at once what would fail only after all the reading, or change the original.
func checkDestination(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists already", to)
	}
	original, err := os.Stat(from)
	if err != nil {
		return err
	}
	// The part of the path that exists may lead anywhere.
	existing, err := filepath.Abs(to)
	for err == nil {
		resolved, missing := filepath.EvalSymlinks(existing)
		if missing == nil {
			existing = resolved
			break
		}
		existing = filepath.Dir(existing)
	}
	for dir := existing; err == nil && strings.Trim(dir, "/") != ""; dir = filepath.Dir(dir) {
		if info, _ := os.Stat(dir); os.SameFile(info, original) {
			return fmt.Errorf("%s would lie within %s", to, from)
		}
	}
	return err
}
