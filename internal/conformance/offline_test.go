package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// The release that wrote a directory must still open it after a later one's subcommand has refused.
func TestASubcommandThatRefusesUpgradesNothing(t *testing.T) {
	t.Parallel()
	old, scratch := t.TempDir(), filepath.Join(t.TempDir(), "file")
	unpack(t, filepath.Join(fixtureDir(1), "everything"+archiveSuffix), old)
	emptied := t.TempDir()
	server := brokertest.Start(t, "--dir", emptied)
	server.Stop()
	must(t, os.WriteFile(scratch, []byte("REDIS0009"), 0o600))

	for _, c := range []struct{ dir, subcommand, want string }{
		{old, "import", "has data already"},
		{old, "export", "would upgrade it from format 1"},
		{old, "backup", "would upgrade it from format 1"},
		{emptied, "import", "truncated"},
	} {
		manifest := func() string {
			contents, err := os.ReadFile(filepath.Join(c.dir, "broker", "MANIFEST"))
			must(t, err)
			return string(contents)
		}
		before := manifest()
		if out, err := brokertest.Command(t, c.subcommand, scratch, "--dir", c.dir).CombinedOutput(); err == nil || !strings.Contains(string(out), c.want) {
			t.Errorf("%s: got %v and %s, want %q", c.subcommand, err, out, c.want)
		}
		if after := manifest(); after != before {
			t.Errorf("%s changed the manifest\n%sto\n%s", c.subcommand, before, after)
		}
	}
}
