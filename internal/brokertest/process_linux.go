package brokertest

import "syscall"

// childAttributes gives a server a process group of its own, and ends it with a test binary that
// times out or is interrupted, when no cleanup runs.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
