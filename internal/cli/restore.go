package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/storage"
)

const restoreUsage = `Usage: broker restore FILE [--dir DIR | --verify]

Verifies what broker backup saved, and puts it into a directory that has no data yet, and on which no broker is
running. FILE may be - for standard input. All of the file is restored, or nothing.
`

func restoreData(args []string, stdout, stderr io.Writer) int {
	t, cfg := newTool("restore", restoreUsage, stdout, stderr), config.Default()
	t.flags.StringVar(&cfg.Dir, "dir", cmp.Or(os.Getenv("BROKER_DIR"), cfg.Dir), "the `directory` that the broker will be given")
	verify := t.flags.Bool("verify", false, "only check that the file is whole and sound")
	return t.main(args, func(ctx context.Context) error {
		name, err := t.file()
		if err != nil {
			return err
		}
		var keys int
		err = t.readInput(ctx, name, "restoring", func(file *bufio.Reader) (err error) {
			if head, _ := file.Peek(len("VALKEY")); bytes.HasPrefix(head, []byte("REDIS")) || string(head) == "VALKEY" {
				return errors.New("this is an RDB file, which broker import loads")
			}
			if *verify {
				return whole(file, storage.VerifySnapshot(file))
			}
			keys, err = engine.Restore(engine.DataDir(cfg.Dir), func(dir string) error { return whole(file, storage.Receive(dir, file)) })
			return err
		})
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case *verify:
			fmt.Fprintf(stdout, "%s is whole and sound.\n", name)
		default:
			fmt.Fprintf(stdout, "Restored %s into %s. Keys: %d.\n", name, cfg.Dir, keys)
		}
		return nil
	})
}

// whole passes on how the reading of a backup has ended, and adds that the file must end there.
func whole(file *bufio.Reader, err error) error {
	if err != nil {
		return err
	}
	if _, err = file.Peek(1); errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("%w: it goes on after its end", storage.ErrBadSnapshot))
}
