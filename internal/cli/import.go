package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/exit"
	"example.org/broker/internal/rdb"
)

const importUsage = `Usage: broker import FILE.rdb [--dir DIR] [--setting value ...]

Loads an RDB file of Redis (up to 8.8) or Valkey (up to 9.1) into a directory that has no data yet, and on which
no broker is running. FILE may be - for standard input. All of the file is imported, or nothing.
The settings are those of the server: --include redis.conf reads them from a file.
`

func importFile(args []string, stdout, stderr io.Writer) int {
	if slices.Contains(args, "-h") || slices.Contains(args, "--help") {
		fmt.Fprint(stdout, importUsage)
		return exit.OK
	}
	t := newTool("import", importUsage, stdout, stderr)
	name, cfg, err := parseImport(args) // its flags are the server's
	if err != nil {
		return t.badUsage(err)
	}
	return t.run(func(ctx context.Context) error { return t.runImport(ctx, name, cfg) })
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

func (t tool) runImport(ctx context.Context, name string, cfg config.Config) error {
	var info rdb.FileInfo
	began, im := time.Now(), &engine.Import{Config: cfg}
	err := t.readInput(ctx, name, "importing", func(source *bufio.Reader) error {
		im.Finish = func(read rdb.FileInfo) (engine.Upstream, error) {
			info = read
			return engine.Upstream{}, expectEnd(source)
		}
		return im.Into(engine.DataDir(cfg.Dir), source)
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, "Nothing was imported.")
	}
	if len(info.Modules) > 0 {
		fmt.Fprintf(t.stderr, "Left out the own state, such as indexes, of these modules: %s.\n", strings.Join(info.Modules, ", "))
	}
	if info.Server != "" {
		info.Server = " of " + info.Server
	}
	fmt.Fprintf(t.stdout, "Imported the data%s into %s in %v. Keys: %d. Libraries of functions: %d.\n",
		info.Server, cfg.Dir, time.Since(began).Round(time.Millisecond), im.Keys.Load(), im.Libraries.Load())
	return nil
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
