package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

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

type usageError struct{ error }

// main parses the flags, and then runs the work.
func (t tool) main(args []string, work func(context.Context) error) int {
	switch err := t.flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(t.stdout, "%s\n%s", t.usage, t.flags.FlagUsagesWrapped(helpWidth))
		return 0
	case err != nil:
		return t.exit(usageError{err})
	}
	return t.run(work)
}

// run does the work until a signal comes, and returns the exit code.
func (t tool) run(work func(context.Context) error) int {
	prepareProcess()
	stoppers := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup, which listening for it would undo
		stoppers = append(stoppers, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stoppers...)
	defer stop()
	return t.exit(work(ctx))
}

// exit reports an error, and returns its exit code.
func (t tool) exit(err error) int {
	switch _, isUsage := errors.AsType[usageError](err); {
	case isUsage:
		fmt.Fprintf(t.stderr, "broker %s: %v (see broker %[1]s --help)\n", t.name, err)
		return 2
	case err != nil:
		fmt.Fprintf(t.stderr, "broker %s: %v\n", t.name, err)
		return 1
	}
	return 0
}

// file returns the one argument that is no flag.
func (t tool) file() (string, error) {
	if t.flags.NArg() != 1 || t.flags.Arg(0) == "" {
		return "", usageError{errors.New("name one file, or - for a pipe")}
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
	context.AfterFunc(ctx, func() { w.CloseWithError(errors.New("interrupted")) })
	go func() {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{source}, make([]byte, 256<<10))
		w.CloseWithError(err)
	}()
	return r
}
