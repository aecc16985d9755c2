package server_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"example.org/broker/internal/brokertest"
)

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestUsersAreSavedToAndLoadedFromTheACLFile(t *testing.T) {
	file := writeFile(t, filepath.Join(t.TempDir(), "users.acl"), "\uFEFFuser alice on >a-secret ~* +@all\r\n\r\nuser bob on >b-secret +ping\r\n")
	s := brokertest.Start(t, "--aclfile", file, "--requirepass", "d-secret", "--loglevel", "debug")
	alice, bob := s.Dial(), s.Dial()
	alice.Expect("/^NOAUTH/", "PING")
	alice.Expect("+OK", "AUTH", "alice", "a-secret")
	bob.Expect("+OK", "AUTH", "bob", "b-secret")

	writeFile(t, file, "user alice on >a-secret ~* +@all\nuser carol c-secret\n")
	alice.Expect(`/users.acl:2: rule number 1: Syntax error/`, "ACL", "LOAD")
	bob.Expect("+PONG", "PING")

	writeFile(t, file, "user alice on >a-secret ~* +@all -get\n")
	alice.Expect("+OK", "ACL", "LOAD")
	alice.Expect("/^NOPERM/", "GET", "k")
	if _, err := bob.Receive(); !brokertest.IsClosed(err) {
		t.Errorf("a deleted user's client got %v", err)
	}
	s.Dial().Expect("/^NOAUTH/", "PING")

	alice.Expect("+OK", "ACL", "SETUSER", "carol", "on", ">c-secret", "(+get ~k)")
	alice.Expect("+OK", "ACL", "SAVE")
	s.Restart()
	carol := s.Dial()
	carol.Expect("+OK", "AUTH", "carol", "c-secret")
	carol.Expect("nil", "GET", "k")
	if written := readFile(t, file) + s.Log(); strings.Contains(written, "secret") {
		t.Errorf("a password was written:\n%s", written)
	}
}

func TestAGuestThatDoesNotReadIsNotServedWithoutEnd(t *testing.T) {
	s := brokertest.Start(t, "--requirepass", "secret")
	operator := s.Dial()
	operator.Expect("+OK", "AUTH", "secret")
	for counter, flood := range map[string][]byte{
		"client_output_buffer_limit_disconnections": bytes.Repeat([]byte("PING\r\n"), 2<<20),
		"client_query_buffer_limit_disconnections":  bytes.Repeat([]byte("x"), 32<<10),
	} {
		_ = s.Dial().SendRaw(flood) // the server may hang up before the end
		err := brokertest.Poll(func() (bool, error) {
			count, err := operator.Info("stats", counter)
			return count == "1", err
		})
		if err != nil {
			t.Errorf("%s: %v", counter, err)
		}
	}
}

func TestAPipelineMayFollowAUTHInOneWrite(t *testing.T) {
	c := brokertest.Start(t, "--user", "default", "on", ">secret", "~*", "+@all").Dial()
	const pings = 5000
	if err := c.SendRaw([]byte("AUTH secret\r\n" + strings.Repeat("PING\r\n", pings))); err != nil {
		t.Fatal(err)
	}
	for i := range 1 + pings {
		if reply, err := c.Receive(); err != nil || reply.Kind != brokertest.Simple {
			t.Fatalf("reply %d is %v, %v", i, reply, err)
		}
	}
}

func TestOnlyTheOwnerCanReadTheData(t *testing.T) {
	s := brokertest.Start(t)
	s.Dial().Expect("1", "RPUSH", "q", "a")
	s.Stop()
	err := filepath.Walk(filepath.Join(s.Dir, "broker"), func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestFewerDatabasesHideNoKeys(t *testing.T) {
	s := brokertest.Start(t)
	c := s.Dial()
	c.Expect("+OK", "SELECT", "5")
	c.Expect("1", "RPUSH", "q", "a")
	s.Restart("--databases", "2")
	c = s.Dial()
	c.Expect("-ERR DB index is out of range", "SELECT", "2")
	c.Expect("+OK", "SELECT", "5")
}

func TestAFileNamesTheSocketLogAndPidfileAndIsRewritten(t *testing.T) {
	dir, err := os.MkdirTemp("", "b") // t.TempDir is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	in := func(name string) string { return filepath.Join(dir, name) }
	file := writeFile(t, in("b.conf"), "port 0\nunixsocket s\nlogfile log\npidfile pid\nhz 20\nrequirepass secret\ndir "+strconv.Quote(dir))

	run := func(user string, use func(*redis.Client)) {
		server := exec.Command(os.Args[0], file)
		server.Env = []string{"BROKER_TEST_BE_THE_BROKER=1", "GORACE=atexit_sleep_ms=0"}
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = server.Process.Kill() }()
		if err := brokertest.Poll(func() (bool, error) { _, err := os.Stat(in("pid")); return err == nil, nil }); err != nil {
			t.Fatal(err)
		}
		c := redis.NewClient(&redis.Options{Network: "unix", Addr: in("s"), Username: user, Password: "secret", ReadTimeout: brokertest.Patience})
		defer c.Close()
		use(c)
		if pid := readFile(t, in("pid")); pid != strconv.Itoa(server.Process.Pid)+"\n" {
			t.Errorf("the pidfile has %q", pid)
		}
		_ = server.Process.Signal(os.Interrupt)
		if err := server.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	run("default", func(c *redis.Client) {
		for _, command := range [][]any{{"CONFIG", "SET", "timeout", "77"}, {"ACL", "SETUSER", "app", "on", ">secret", "+@all"}, {"CONFIG", "REWRITE"}} {
			if err := c.Do(t.Context(), command...).Err(); err != nil {
				t.Errorf("%v: %v", command, err)
			}
		}
	})
	run("app", func(c *redis.Client) {
		if got, err := c.ConfigGet(t.Context(), "timeout").Result(); got["timeout"] != "77" {
			t.Errorf("timeout is %v, %v", got, err)
		}
	})
	if log := readFile(t, in("log")); strings.Count(log, `"hz"`) != 2 || strings.Contains(log, "secret") {
		t.Errorf("the log of two starts is:\n%s", log)
	}
	if text := readFile(t, file); strings.Contains(text, "user default") {
		t.Errorf("a line would override requirepass:\n%s", text)
	}
}
