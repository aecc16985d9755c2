package brokertest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.org/broker/internal/cli"
	"example.org/broker/storage"
)

// brokerMarker turns a test binary into the broker. Running the test binary again, instead of building
// cmd/broker, gives the server the test's -race flag and makes the test cache follow the server's source.
const brokerMarker = "BROKER_TEST_BE_THE_BROKER"

func init() {
	if os.Getenv(brokerMarker) != "" {
		_ = os.Unsetenv(brokerMarker) // or the broker might take it for a setting
		args := os.Args[1:]
		if i := slices.Index(args, SlowReads); i >= 0 {
			args, storage.QuickRead = slices.Delete(args, i, i+1), 0
		}
		os.Exit(cli.Main(args))
	}
}

var (
	crashReport  = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: |=== REDIS BUG REPORT)`)
	errPortTaken = errors.New("the port is taken")
)

// Server is a server process on a loopback port. It is killed when the test ends, and the test fails if
// the server died on its own or logged a panic or a data race.
type Server struct {
	Addr string // host and port; a restart keeps it unless another process took the port meanwhile
	Dir  string // the directory given as --dir
	Pid  int    // the latest process

	t       testing.TB
	redis   string // the path of redis-server, or "" for the broker
	flags   []string
	log     *os.File // unlike a pipe, it has each line before the server goes on
	process *process // nil while stopped
}

// Start runs the broker with a fresh directory and the given flags, and returns once it serves.
// If BROKER_TEST_SERVER names a redis-server, that runs instead.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	return start(t, os.Getenv("BROKER_TEST_SERVER"), flags)
}

// StartWithHTTP is [Start] with the HTTP port open. It also returns that port's host and number.
func StartWithHTTP(t testing.TB, flags ...string) (*Server, string) {
	t.Helper()
	addr := ReservedAddr(t)
	return start(t, "", append([]string{"--http-port", PortOf(addr)}, flags...)), addr
}

// StartRedis is like [Start] but always runs Redis, by default syncing every write. See [RedisPath].
func StartRedis(t testing.TB, flags ...string) *Server {
	t.Helper()
	return start(t, RedisPath(t), flags)
}

// RedisPath finds redis-server. Without one it skips the test, or fails it in CI.
func RedisPath(t testing.TB) string {
	t.Helper()
	return Program(t, cmp.Or(os.Getenv("BROKER_TEST_REDIS"), "redis-server"))
}

func start(t testing.TB, redis string, flags []string) *Server {
	t.Helper()
	s := &Server{Addr: ReservedAddr(t), Dir: t.TempDir(), t: t, redis: redis, flags: flags, log: newLog(t)}
	t.Cleanup(s.cleanUp)
	s.must(s.launch())
	return s
}

func newLog(t testing.TB) *os.File {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log
}

// Port is that of Addr.
func (s *Server) Port() string { return PortOf(s.Addr) }

// IsRedis reports whether the server is Redis and not the broker.
func (s *Server) IsRedis() bool { return s.redis != "" }

// Log returns what the server has printed so far, over all restarts.
func (s *Server) Log() string {
	text, err := os.ReadFile(s.log.Name())
	if err != nil {
		s.t.Error(err)
	}
	return string(text)
}

// ForgetLog empties the log, after a crash that the test has expected.
func (s *Server) ForgetLog() {
	s.t.Helper()
	s.must(s.log.Truncate(0))
}

// Dial opens a connection that is closed when the test ends.
func (s *Server) Dial() *Conn {
	s.t.Helper()
	client, err := Dial(s.Addr)
	s.must(err)
	s.t.Cleanup(func() { client.Close() })
	return &Conn{Client: client, t: s.t}
}

// Kill ends the server with SIGKILL and waits until it is gone.
func (s *Server) Kill() {
	s.t.Helper()
	s.must(s.end(syscall.SIGKILL))
}

// Stop ends the server with SIGTERM, and fails the test unless it exits with status 0.
func (s *Server) Stop() {
	s.t.Helper()
	s.must(s.end(syscall.SIGTERM))
}

// Wait waits for an exit that the test has asked for, as with SHUTDOWN, and returns the exit status.
func (s *Server) Wait() int {
	s.t.Helper()
	p := s.process
	s.process = nil
	s.must(p.wait())
	return p.cmd.ProcessState.ExitCode()
}

// Restart starts the server again on the same directory, after a clean stop if it is still running.
// The flags are added to those it had, and so override them.
func (s *Server) Restart(flags ...string) {
	s.t.Helper()
	s.Stop()
	s.flags = slices.Concat(s.flags, flags)
	s.must(s.launch())
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) end(signal syscall.Signal) error {
	p := s.process
	if p == nil {
		return nil
	}
	s.process = nil
	return p.end(signal)
}

func (s *Server) cleanUp() {
	if err := s.end(syscall.SIGKILL); err != nil {
		s.t.Error(err)
	}
	const shown = 8 << 10
	log := s.Log()
	if at := crashReport.FindStringIndex(log); at != nil {
		s.t.Errorf("the server crashed or raced:\n%.*s", shown, log[at[0]:])
	} else if s.t.Failed() && !s.IsRedis() {
		s.t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-shown/4):])
	}
}

// launch starts a process, on another port if some other program has taken the chosen one.
func (s *Server) launch() error {
	const attempts = 10
	var err error
	for range attempts {
		if err = s.launchOnce(); !errors.Is(err, errPortTaken) {
			return err
		}
		s.Addr = ReservedAddr(s.t)
	}
	return err
}

func (s *Server) launchOnce() error {
	cmd := s.command()
	logStart := len(s.Log())
	p, err := startProcess(cmd, s.log)
	if err != nil {
		return err
	}
	s.Pid = cmd.Process.Pid
	if err := Poll(func() (bool, error) { return p.hasExited() || s.serves(), nil }); err != nil {
		return errors.Join(fmt.Errorf("the server does not serve: %w", err), p.end(syscall.SIGKILL))
	}
	if !p.hasExited() {
		s.process = p
		return nil
	}
	log := s.Log()[logStart:]
	if strings.Contains(strings.ToLower(log), "in use") {
		return fmt.Errorf("%w:\n%s", errPortTaken, log)
	}
	return fmt.Errorf("the server did not start (%v):\n%s", cmd.ProcessState, log)
}

func (s *Server) command() *exec.Cmd {
	place := []string{"--port", s.Port(), "--dir", s.Dir}
	if s.IsRedis() {
		likeTheBroker := []string{"--bind", Host, "--appendonly", "yes", "--appendfsync", "always", "--save", ""}
		return exec.Command(s.redis, slices.Concat(place, likeTheBroker, s.flags)...)
	}
	noHTTP := []string{"--http-port", "0"} // the default might be the port that another test has just chosen
	return Command(s.t, slices.Concat(place, noHTTP, s.flags)...)
}

// Command returns the broker's command line with exactly these arguments, for a test to run itself.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BROKER_TEST_") })
	// The race detector would otherwise sleep for a second at every clean exit.
	cmd.Env = append(cmd.Env, brokerMarker+"=1", "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	return cmd
}

// serves reports whether our process, and not one that took its port, answers and has finished loading.
func (s *Server) serves() bool {
	client, err := Dial(s.Addr)
	if err != nil {
		return false
	}
	defer client.Close()
	pong, err := client.Do("PING")
	if err != nil || strings.HasPrefix(pong.Text, "LOADING") {
		return false
	}
	// A server that wants a password does not tell its process ID.
	pid, err := client.Info("server", "process_id")
	return err == nil && (pid == "" || pid == strconv.Itoa(s.Pid))
}
