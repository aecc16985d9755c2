package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/storage"
)

// A stored fixture is two files of one name: a data directory, and what the server that wrote it answered
// just before it was killed.
const (
	archiveSuffix = ".tar.gz"
	repliesSuffix = ".txt"
)

func fixtureDir(format int) string { return filepath.Join("testdata", fmt.Sprint("format", format)) }

// otherSettings differ from those under which the fixtures were written, which recovery must not notice.
// The stream-node-max settings are left alone: replayed entries are counted into nodes by the present ones.
var otherSettings = command("--stream-idmp-duration", 5, "--stream-idmp-maxsize", 1, "--hll-sparse-max-bytes", 20, "--cache-size", 0)

func TestStoredFixturesOpenWhole(t *testing.T) {
	t.Parallel()
	for format := 1; format <= storage.Format; format++ {
		archives, err := filepath.Glob(filepath.Join(fixtureDir(format), "*"+archiveSuffix))
		if len(archives) == 0 {
			t.Errorf("format %d has no fixture (%v)", format, err)
		}
		for _, archive := range archives {
			path := strings.TrimSuffix(archive, archiveSuffix)
			t.Run(fmt.Sprint(format, "/", filepath.Base(path)), func(t *testing.T) { checkFixture(t, path) })
		}
	}
}

func checkFixture(t *testing.T, path string) {
	recorded, err := os.ReadFile(path + repliesSuffix)
	must(t, err)
	want := slices.Collect(strings.Lines(string(recorded)))

	server := startBroker(t)
	server.Kill()
	must(t, os.RemoveAll(server.Dir))
	unpack(t, path+archiveSuffix, server.Dir)
	for _, when := range []string{"as recovered", "after a clean restart"} {
		server.Restart(otherSettings...)
		if got := survey(server.Dial()); !slices.Equal(got, want) {
			t.Fatalf("%s, the broker answers\n%swhere the record has\n%s", when, linesOnlyIn(got, want), linesOnlyIn(want, got))
		}
	}
}

func startBroker(t *testing.T) *brokertest.Server {
	server := brokertest.Start(t)
	if server.IsRedis() {
		t.Skip("Redis has other files")
	}
	return server
}

// linesOnlyIn returns the first few lines that the others lack.
func linesOnlyIn(lines, others []string) string {
	const shown = 10
	only := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	return strings.Join(only[:min(len(only), shown)], "")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
