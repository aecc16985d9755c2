// Package exit turns the way in which a command ends into its message and its exit code.
package exit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
)

// The exit codes.
const (
	OK          = 0
	Failure     = 1
	Usage       = 2
	Interrupted = 130
)

type usageError struct{ error }

// Usagef describes a mistake on the command line.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Report says what has gone wrong with a command, such as "broker check", and returns the exit code.
func Report(command string, stderr io.Writer, err error) int {
	switch _, isUsage := errors.AsType[usageError](err); {
	case err == nil || errors.Is(err, pflag.ErrHelp):
		return OK
	case isUsage:
		fmt.Fprintf(stderr, "%s: %v (see %[1]s --help)\n", command, err)
		return Usage
	}
	fmt.Fprintf(stderr, "%s: %v\n", command, err)
	return Failure
}

// Run reports the outcome of work, whose context ends at a signal. If the work then fails, the exit code is
// ifInterrupted. A second Ctrl-C does not wait for it to tidy up.
func Run(command string, stderr io.Writer, ifInterrupted int, work func(context.Context) error) int {
	stoppers := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup, which listening for it would undo
		stoppers = append(stoppers, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stoppers...)
	defer stop()
	defer context.AfterFunc(ctx, func() { signal.Reset(syscall.SIGINT) })()

	code := Report(command, stderr, work(ctx))
	if code == Failure && ctx.Err() != nil {
		return ifInterrupted
	}
	return code
}
