package brokertest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// process is one run of a server, from its start to its exit.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{} // closed once cmd.ProcessState is set
}

func startProcess(cmd *exec.Cmd, output *os.File) (*process, error) {
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = childAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the outcome is read from cmd.ProcessState
		close(p.exited)
	}()
	return p, nil
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// end sends SIGTERM or SIGKILL, and checks that the process ends as that signal should make it.
func (p *process) end(signal syscall.Signal) error {
	if p.hasExited() {
		return fmt.Errorf("the server ended on its own: %v", p.cmd.ProcessState)
	}
	if signal == syscall.SIGKILL {
		p.killGroup()
	} else if err := p.cmd.Process.Signal(signal); err != nil {
		return err
	}
	if err := p.wait(); err != nil {
		return err
	}
	if signal == syscall.SIGTERM && !p.cmd.ProcessState.Success() {
		return fmt.Errorf("the server did not stop cleanly: %v", p.cmd.ProcessState)
	}
	return nil
}

func (p *process) wait() error {
	select {
	case <-p.exited:
		return nil
	case <-time.After(Patience):
		p.killGroup()
		<-p.exited
		return fmt.Errorf("the server did not exit within %v", Patience)
	}
}

// killGroup also kills the child that Redis forks to save, which would go on writing to the directory.
func (p *process) killGroup() {
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // fails only if all are gone already
}

// Output collects what a process writes while a test reads it.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

// String returns all so far, without copying it.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
