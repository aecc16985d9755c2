package backup_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func portFlag(s *brokertest.Server) string { return "--port=" + s.Port() }

// expectRun runs a subcommand, and returns its standard output. want is text that it must say.
func expectRun(t *testing.T, cmd *exec.Cmd, status int, want ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run() // the status tells
	if got := cmd.ProcessState.ExitCode(); got != status {
		t.Fatalf("%q ends with %d, not %d:\n%s", cmd.Args[1:], got, status, &stderr)
	}
	for _, text := range want {
		if !strings.Contains(stderr.String()+stdout.String(), text) {
			t.Fatalf("%q does not say %q:\n%s%.200q", cmd.Args[1:], text, &stderr, &stdout)
		}
	}
	return stdout.Bytes()
}

func succeeds(t *testing.T, args ...string) []byte {
	t.Helper()
	return expectRun(t, brokertest.Command(t, args...), 0)
}

func fails(t *testing.T, saying string, args ...string) {
	t.Helper()
	expectRun(t, brokertest.Command(t, args...), 1, saying)
}

func startRestored(t *testing.T, file string) *brokertest.Conn {
	t.Helper()
	dir := t.TempDir()
	succeeds(t, "restore", file, "--dir", dir)
	return brokertest.Start(t, "--dir", dir).Dial()
}

func expectEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func writeTemp(t *testing.T, contents []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, contents, 0o600))
	return path
}

// run sends commands, each a line of words, and fails at an error.
func run(t *testing.T, c *brokertest.Conn, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if r := c.Do(strings.Fields(line)...); r.Kind == brokertest.Error {
			t.Fatalf("%s: %s", line, r)
		}
	}
}

// expect takes lines of "command => reply".
func expect(t *testing.T, c *brokertest.Conn, lines ...string) {
	t.Helper()
	for _, line := range lines {
		command, want, _ := strings.Cut(line, " => ")
		c.Expect(want, strings.Fields(command)...)
	}
}
