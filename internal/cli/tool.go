package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"example.org/broker/internal/exit"
	"example.org/broker/internal/progress"
)

// tool is a subcommand that works on data.
type tool struct {
	name, usage    string
	flags          *pflag.FlagSet
	stdout, stderr io.Writer
}

func newTool(name, usage string, stdout, stderr io.Writer) tool {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	return tool{name, usage, flags, stdout, stderr}
}

// main parses the flags, and then runs the work.
func (t tool) main(args []string, work func(context.Context) error) int {
	switch err := t.flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(t.stdout, "%s\n%s", t.usage, t.flags.FlagUsagesWrapped(helpWidth))
		return exit.OK
	case err != nil:
		return t.badUsage(err)
	}
	return t.run(work)
}

// run does the work until a signal comes, which is a failure like any other, and returns the exit code.
func (t tool) run(work func(context.Context) error) int {
	prepareProcess()
	return exit.Run("broker "+t.name, t.stderr, exit.Failure, work)
}

func (t tool) badUsage(err error) int {
	return exit.Report("broker "+t.name, t.stderr, exit.Usagef("%w", err))
}

// file returns the one argument that is no flag.
func (t tool) file() (string, error) {
	if t.flags.NArg() != 1 || t.flags.Arg(0) == "" {
		return "", exit.Usagef("name one file, or - for a pipe")
	}
	return t.flags.Arg(0), nil
}

// readInput lends a file, or standard input for "-", and shows how much of it has been read.
func (t tool) readInput(ctx context.Context, name, label string, read func(*bufio.Reader) error) (err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return err
		}
		defer file.Close()
	}
	size := int64(-1)
	switch stat, err := file.Stat(); {
	case err != nil:
		return err
	case stat.IsDir():
		return fmt.Errorf("%s is a directory; name the file in it, such as dump.rdb", name)
	case stat.Mode().IsRegular():
		size = stat.Size()
	}

	bar := progress.Bytes(t.stderr, label, size)
	defer bar.Close()
	return read(bufio.NewReaderSize(io.TeeReader(interruptible(ctx, file), bar), 256<<10))
}

// interruptible returns a reader that fails once the context has ended, even while it waits for a pipe.
func interruptible(ctx context.Context, source io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{source}, make([]byte, 256<<10))
		w.CloseWithError(err)
	}()
	return r
}
