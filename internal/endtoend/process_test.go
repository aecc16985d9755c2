package endtoend

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestASecondBrokerSaysInOneLineWhyItCannotStart(t *testing.T) {
	s := brokertest.Start(t)
	for want, flags := range map[string][]string{
		"address already in use":   {"--port", s.Port(), "--dir", t.TempDir()},
		"in use by another broker": {"--port", brokertest.PortOf(brokertest.ReservedAddr(t)), "--dir", s.Dir},
	} {
		output, err := brokertest.Command(t, append(flags, "--http-port", "0")...).CombinedOutput()
		var line struct{ Message string }
		if err == nil || json.Unmarshal(output, &line) != nil || !strings.Contains(line.Message, want) {
			t.Errorf("want a failure and one line of JSON with %q; got %v and %s", want, err, output)
		}
	}
	s.Dial().Expect("+PONG", "PING")
}

func TestShutdownAnswersEarlierCommandsAndEmptiesTheJournal(t *testing.T) {
	s := brokertest.Start(t)
	c := s.Dial()
	must(t, c.SendRaw([]byte("RPUSH q a\r\nSHUTDOWN NOSAVE\r\nRPUSH q b\r\n")))
	receive(t, c.Client, "1")
	expectClosed(t, c.Client)
	if status := s.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	if files, err := os.ReadDir(filepath.Join(s.Dir, "broker", "journal")); err != nil || len(files) > 0 {
		t.Errorf("the journal has %d files: %v", len(files), err)
	}
	s.Restart()
	s.Dial().Expect(`["a"]`, "LRANGE", "q", "0", "-1")
}

func TestDataIsInOneSubdirectoryForItsOwnerOnly(t *testing.T) {
	s := brokertest.Start(t)
	c := s.Dial()
	c.Do("SET", "k", strings.Repeat("v", 5000))
	c.Do("SAVE")
	s.Restart()
	s.Kill()
	must(t, fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		stat, err := entry.Info()
		if err == nil && (!strings.HasPrefix(path, "broker") || stat.Mode().Perm()&0o077 != 0) {
			t.Errorf("%s has the mode %v", path, stat.Mode())
		}
		return err
	}))
}

func TestARestartDoesNotReadTheBacklog(t *testing.T) {
	s := brokertest.Start(t, "--cache-size", "256kb", "--checkpoint-size", "1mb")
	c := s.Dial()
	job := func(i int) string { return strings.Repeat(strconv.Itoa(i%10), 1000) + strconv.Itoa(i) }
	const jobs, perPush = 10_000, 100
	for i := 0; i < jobs; i += perPush {
		push := []string{"LPUSH", "q"}
		for j := range perPush {
			push = append(push, job(i+j))
		}
		c.Do(push...)
	}
	s.Restart()
	c = s.Dial()
	c.Expect(strconv.Itoa(jobs), "LLEN", "q")
	if loaded := info(t, c.Client, "mem_segment_cache"); loaded != 0 {
		t.Errorf("%d bytes of segments were loaded", loaded)
	}
	c.Expect("0", "LPOS", "q", job(jobs-1), "RANK", "-1")
	if loaded := info(t, c.Client, "mem_segment_cache"); loaded > 512<<10 {
		t.Errorf("%d bytes of segments stay in memory after reading them all", loaded)
	}
	for i := 0; i < jobs; {
		for _, got := range c.Do("RPOP", "q", "77").Strings() {
			if got != job(i) {
				t.Fatalf("job %d is %.20q", i, got)
			}
			i++
		}
	}
}
