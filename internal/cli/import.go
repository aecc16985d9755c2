package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/host"
	"example.org/broker/internal/progress"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/server"
)

const importUsage = `Usage: broker import FILE.rdb [--dir DIR] [--setting value ...]

Loads an RDB file of Redis (up to 8.8) or Valkey (up to 9.1) into a directory that has no data yet, and on which
no broker is running. FILE may be - for standard input. All of the file is imported, or nothing.
The settings are those of the server: --include redis.conf reads them from a file.
`

func importFile(args []string, stdout, stderr io.Writer) int {
	if slices.Contains(args, "-h") || slices.Contains(args, "--help") {
		fmt.Fprint(stdout, importUsage)
		return 0
	}
	name, cfg, err := parseImport(args)
	if err != nil {
		fmt.Fprintf(stderr, "broker import: %v (see broker import --help)\n", err)
		return 2
	}
	syscall.Umask(0o077)
	host.PaceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	began, im := time.Now(), &engine.Import{Config: cfg}
	info, err := runImport(ctx, im, name, stderr)
	if err != nil {
		fmt.Fprintf(stderr, "broker import: %v\nNothing was imported.\n", err)
		return 1
	}
	if len(info.Modules) > 0 {
		fmt.Fprintf(stderr, "Left out the own state, such as indexes, of these modules: %s.\n", strings.Join(info.Modules, ", "))
	}
	if info.Server != "" {
		info.Server = " of " + info.Server
	}
	fmt.Fprintf(stdout, "Imported the data%s into %s in %v. Keys: %d. Libraries of functions: %d.\n",
		info.Server, cfg.Dir, time.Since(began).Round(time.Millisecond), im.Keys.Load(), im.Libraries.Load())
	return 0
}

// parseImport takes the file's name from before the flags, or else from after them.
func parseImport(args []string) (name string, _ config.Config, _ error) {
	last := len(args) - 1
	switch {
	case last >= 0 && !strings.HasPrefix(args[0], "--"):
		name, args = args[0], args[1:]
	case last >= 1 && !strings.HasPrefix(args[last], "--") && (!strings.HasPrefix(args[last-1], "--") || strings.Contains(args[last-1], "=")):
		name, args = args[last], args[:last]
	default:
		return "", config.Config{}, errors.New("name the RDB file, or - for standard input")
	}
	line, err := parseCommandLine(args)
	if err == nil && line.File != "" {
		err = fmt.Errorf("unexpected %q: name one file, and the directory with --dir", line.File)
	}
	if err != nil {
		return "", config.Config{}, err
	}
	line.Environment = os.Environ()
	cfg, _, err := config.Load(line.Sources)
	return name, cfg, err
}

func runImport(ctx context.Context, im *engine.Import, name string, stderr io.Writer) (info rdb.FileInfo, err error) {
	err = readInput(ctx, name, "importing", stderr, func(source *bufio.Reader) error {
		im.Finish = func(read rdb.FileInfo) (engine.Upstream, error) {
			info = read
			return engine.Upstream{}, expectEnd(source)
		}
		return im.Into(server.DataDir(&im.Config), source)
	})
	return info, err
}

// readInput lends a file, or standard input for "-", and shows how much of it has been read.
func readInput(ctx context.Context, name, label string, stderr io.Writer, read func(*bufio.Reader) error) (err error) {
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

	bar := progress.Bytes(stderr, label, size)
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

// expectEnd allows only what "redis-cli --rdb -" leaves after a file: the mark of a transfer's end.
func expectEnd(source *bufio.Reader) error {
	const markSize = 40
	switch rest, err := source.Peek(markSize + 1); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(rest) == 0 || len(rest) == markSize && strings.Trim(string(rest), "0123456789abcdef") == "":
		return nil
	}
	return errors.New("the file goes on after its end")
}
