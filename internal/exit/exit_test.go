package exit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestEachEndHasItsCodeAndMessage(t *testing.T) {
	signalled := func(outcome func(context.Context) error) func(context.Context) error {
		return func(ctx context.Context) error {
			if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			<-ctx.Done()
			return outcome(ctx)
		}
	}
	ending := func(err error) func(context.Context) error { return func(context.Context) error { return err } }
	for _, c := range []struct {
		work func(context.Context) error
		code int
		said string
	}{
		{ending(nil), OK, ""},
		{ending(errors.New("no room")), Failure, "broker x: no room\n"},
		{ending(fmt.Errorf("--size: %w", Usagef("too small"))), Usage, "broker x: --size: too small (see broker x --help)\n"},
		{signalled(context.Cause), Interrupted, "broker x: terminated signal received\n"},
		{signalled(ending(nil)), OK, ""},
	} {
		var said strings.Builder
		if code := Run("broker x", &said, Interrupted, c.work); code != c.code || said.String() != c.said {
			t.Errorf("got %d and %q, want %d and %q", code, &said, c.code, c.said)
		}
	}
}
