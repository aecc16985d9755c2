package faults

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/storage/disk/disktest"
)

// expect runs the program, and expects an exit code and a match in what it prints.
func expect(t *testing.T, code int, pattern string, args ...string) {
	t.Helper()
	cmd := brokertest.Command(t, args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !regexp.MustCompile("(?s)"+pattern).Match(out) {
		t.Errorf("broker %s: want exit code %d and %q, got %d and:\n%s", strings.Join(args, " "), code, pattern, cmd.ProcessState.ExitCode(), out)
	}
}

// flip damages the file that holds a text.
func flip(t *testing.T, dir, text string) {
	t.Helper()
	for _, path := range filesIn(t, dir) {
		if at := bytes.Index(disktest.Used(path), []byte(text)); at >= 0 {
			f, err := os.OpenFile(path, os.O_WRONLY, 0)
			must(t, err)
			defer f.Close()
			_, err = f.WriteAt([]byte{text[0] ^ 1}, int64(at))
			must(t, err)
			return
		}
	}
	t.Fatalf("no file holds %q", text)
}

func TestCheckAndRepairFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s, saved := brokertest.Start(t), t.TempDir()
	c := s.Dial()
	for _, name := range []string{"first", "second", "third"} {
		c.Expect("<int>", "RPUSH", "jobs\n\x1b", name+string(filler(30_000)))
	}
	c.Expect("+OK", "SET", "other", "kept")
	expect(t, 1, "in use by another broker", "check", s.Dir)
	s.Stop()

	expect(t, 0, `sound: 2 keys.*is sound`, "check", s.Dir)
	expect(t, 0, "is sound", "check", "--dir", filepath.Join(s.Dir, "broker"))
	expect(t, 1, "holds no data", "check", saved)
	expect(t, 1, "no such file", "check", filepath.Join(saved, "missing"))
	expect(t, 2, "name one directory", "check")
	expect(t, 2, "and a new one", "repair", s.Dir)
	expect(t, 1, "exists already", "repair", s.Dir, s.Dir)
	expect(t, 1, "would lie within", "repair", s.Dir, filepath.Join(s.Dir, "broker", "new"))

	flip(t, s.Dir, "second...")
	const loss = `damaged: \S+\.vlog: wrong checksum.*lost: db 0, list "jobs\\n\\x1b": the elements at positions 1 to 1\n`
	expect(t, 3, loss, "check", s.Dir)
	expect(t, 3, loss, "repair", s.Dir, filepath.Join(saved, "new"))
	expect(t, 0, "is sound", "check", filepath.Join(saved, "new"))

	s.Dir = filepath.Join(saved, "new")
	s.Restart()
	s.Dial().Expect(`[/^first/ /^third/]`, "LRANGE", "jobs\n\x1b", "0", "-1")
}

func TestAfterAGapInTheJournalOnlyWhatStandsAloneIsApplied(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(disktest.TempDir(t), "broker")
	n, err := open(dir, nil, "always")
	must(t, err)
	for _, command := range [][]any{
		{"RPUSH", "jobs", "a"}, {"INCR", "count"}, {"RPUSH", "jobs", "the lost one"}, {"RPUSH", "jobs", "b"}, {"LPOP", "jobs"},
		{"INCR", "count"}, {"SET", "fresh", 1}, {"INCR", "fresh"},
	} {
		_, err := n.do(command...)
		must(t, err)
		n.Store.Flush()
	}
	n.Store.Abandon(disktest.ErrPowerCut)
	_ = n.Store.Close() // it repeats that
	flip(t, dir, "the lost one")

	for flag, want := range map[string]struct{ report, data string }{
		"--stop-at-gap=false": {`batch 3 of the journal.*"jobs": the effect of 1 LPOP, from batch 5.*"count": the effect of 1 INCR`, "a b|1|2"},
		"--stop-at-gap":       {`batches 3 to 8 of the journal`, "a|1|"},
	} {
		saved := t.TempDir()
		expect(t, 3, want.report, "repair", dir, saved, flag)
		c, _, err := read(filepath.Join(saved, "broker"))
		must(t, err)
		var got []string
		for _, a := range []aspect{{"jobs", "LRANGE"}, {"count", "GET"}, {"fresh", "GET"}} {
			got = append(got, strings.Join(c[a], " "))
		}
		if strings.Join(got, "|") != want.data {
			t.Errorf("with %s: %q, want %q", flag, got, want.data)
		}
	}
}
