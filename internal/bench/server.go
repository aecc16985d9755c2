package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const readyInterval = 10 * time.Millisecond

// A server is a process that we started, with a directory of its own.
type server struct {
	target
	dir    string
	cmd    *exec.Cmd
	output bytes.Buffer // may be read once exited is closed
	exited chan struct{}

	followers []*server
}

// startServer runs c on a free loopback port, in a new directory under parent,
// and waits until it answers.
func startServer(ctx context.Context, c contender, parent string, timeout time.Duration) (*server, error) {
	if c.replicated {
		return startGroup(ctx, c, parent, timeout)
	}
	addr, port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "bench-"+c.name+"-")
	if err != nil {
		return nil, err
	}
	s := &server{dir: dir}
	s.target = target{addr: addr, timeout: timeout, process: s}
	listener, err := s.listenBy(c.transport)
	if err == nil {
		err = s.launch(c.program, slices.Concat([]string{"--port", port, "--dir", dir}, c.args, listener))
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := s.awaitAnswer(ctx, "PING"); err != nil {
		_, stopErr := s.stop()
		return nil, errors.Join(err, stopErr)
	}
	return s, nil
}

func (s *server) launch(program string, args []string) error {
	cmd, exited := exec.Command(program, args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &s.output, &s.output
	cmd.WaitDelay = time.Second // a child of the server may keep the output open
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // stop reads the outcome from ProcessState
		close(exited)
	}()
	return nil
}

func freePort() (addr, port string, err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", err
	}
	defer l.Close()
	addr = l.Addr().String()
	_, port, err = net.SplitHostPort(addr)
	return addr, port, err
}

func (s *server) awaitAnswer(ctx context.Context, command ...string) error {
	deadline := time.After(s.timeout)
	for {
		err := s.do(command...)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.exited:
			return errors.New("the server did not start")
		case <-deadline:
			return fmt.Errorf("the server was not ready in %v: %w", s.timeout, err)
		case <-time.After(readyInterval):
		}
	}
}

// stop ends the process and removes its directory. It returns the processor time
// of the server's whole life, children included, so that work put off until a
// later checkpoint or rewrite is counted too.
func (s *server) stop() (cpu time.Duration, err error) {
	for _, follower := range s.followers {
		theirs, stopErr := follower.stop()
		cpu, err = cpu+theirs, errors.Join(err, stopErr)
	}
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has exited
	select {
	case <-s.exited:
	case <-time.After(s.timeout):
		_ = s.cmd.Process.Kill()
		<-s.exited
	}
	state := s.cmd.ProcessState
	if !state.Success() {
		err = errors.Join(err, fmt.Errorf("%s ended with %v:\n%s", s.cmd.Path, state, bytes.TrimSpace(s.output.Bytes())))
	}
	return cpu + state.UserTime() + state.SystemTime(), errors.Join(err, os.RemoveAll(s.dir))
}

// kill ends the process at once, and waits for it. A child that it forked goes too, or it would go on writing.
func (s *server) kill() error {
	pid := s.cmd.Process.Pid
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)) // only Linux tells
	for word := range strings.FieldsSeq(string(children)) {
		if child, err := strconv.Atoi(word); err == nil {
			_ = syscall.Kill(child, syscall.SIGKILL) // fails only if it has exited
		}
	}
	err := s.cmd.Process.Kill()
	<-s.exited
	return err
}
