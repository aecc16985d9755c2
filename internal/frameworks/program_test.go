package frameworks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// interrupted ends the programs on Ctrl-C, which does not reach their process groups.
var interrupted, _ = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)

// patience is longer than other tests', since all programs start at once, and a tour sits out its framework's timers.
const patience = 4 * brokertest.Patience

var report = regexp.MustCompile(`(?m)^([a-z]+) (\d+)\n`)

// A program is a command line that lacks only its role.
type program []string

const tools = "../../.tools/frameworks"

func node(name string) program { return program{"node", filepath.Join(tools, "node", name+".js")} }

func python(module string) program {
	return program{filepath.Join(tools, "python/bin/python"), "-B", "python/harness.py", module}
}

// A process is a running program. It is killed, with its children, when the test ends.
type process struct {
	t       testing.TB
	name    string
	input   io.Writer
	reports brokertest.Output
	log     brokertest.Output
	cancel  context.CancelFunc
	exited  chan struct{}
	err     error // set before exited is closed
}

func (p program) start(t testing.TB, server *brokertest.Server, role ...string) *process {
	t.Helper()
	return p.startWith(t, []string{"REDIS_URL=redis://" + server.Addr}, role...)
}

// startWith starts the program with the variables that tell it where to connect.
func (p program) startWith(t testing.TB, env []string, role ...string) *process {
	t.Helper()
	ctx, cancel := context.WithCancel(interrupted)
	proc := &process{t: t, name: strings.Join(role, " "), cancel: cancel, exited: make(chan struct{})}

	cmd := exec.CommandContext(ctx, p[0], slices.Concat(p[1:], role)...)
	// Little is inherited: a variable such as CELERY_BROKER_URL would send the jobs to someone's real server.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, env...)
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&proc.reports, &proc.log), &proc.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second // for a child that left the group and keeps the pipes open

	var err error
	if proc.input, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatalf("%v (internal/frameworks/run installs the programs)", err)
	}
	go func() {
		proc.err = cmd.Wait()
		close(proc.exited)
	}()
	t.Cleanup(func() {
		proc.kill()
		if log := report.ReplaceAllString(proc.log.String(), ""); t.Failed() && log != "" {
			const shown = 4 << 10
			t.Logf("the last output of %q:\n%s", proc.name, log[max(0, len(log)-shown):])
		}
	})
	return proc
}

// run starts the program, and fails the test unless it succeeds.
func (p program) run(t testing.TB, server *brokertest.Server, role ...string) *process {
	t.Helper()
	proc := p.start(t, server, role...)
	proc.wait()
	return proc
}

func (p *process) wait() {
	p.t.Helper()
	select {
	case <-p.exited:
		if p.err != nil {
			p.t.Fatalf("%q failed: %v", p.name, p.err)
		}
	case <-time.After(patience):
		p.t.Fatalf("%q is still running after %v", p.name, patience)
	}
}

func (p *process) kill() {
	p.cancel()
	<-p.exited
}

// reported returns the numbers that the process has reported so far with this word.
func (p *process) reported(word string) []int { return numbersIn(p.reports.String(), word) }

// latest returns the highest number of the last few reports with this word, or 0. It is cheap enough to poll.
func (p *process) latest(word string) int {
	reports := p.reports.String()
	return slices.Max(append(numbersIn(reports[max(0, len(reports)-256):], word), 0))
}

func numbersIn(reports, word string) []int {
	var numbers []int
	for _, match := range report.FindAllStringSubmatch(reports, -1) {
		if n, err := strconv.Atoi(match[2]); err == nil && match[1] == word {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// await waits until the process has made count reports with this word.
func (p *process) await(word string, count int) {
	p.t.Helper()
	if err := p.until(func() bool { return len(p.reported(word)) >= count }); err != nil {
		p.t.Fatalf("got %d of %d reports of %q: %v", len(p.reported(word)), count, word, err)
	}
}

// until waits for something that the process is to bring about, and gives up if it ends first.
func (p *process) until(done func() bool) error {
	for deadline := time.After(patience); !done(); {
		select {
		case <-p.exited:
			if !done() {
				return errors.Join(fmt.Errorf("%q has ended", p.name), p.err)
			}
		case <-deadline:
			return fmt.Errorf("still waiting after %v", patience)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// crash kills the server with SIGKILL and starts it again where its clients will look for it.
func crash(t *testing.T, server *brokertest.Server) {
	t.Helper()
	addr := server.Addr
	server.Kill()
	server.Restart()
	if server.Addr != addr {
		t.Fatalf("another process took %s during the restart", addr)
	}
}
