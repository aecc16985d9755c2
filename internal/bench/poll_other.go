//go:build !linux

package bench

import (
	"time"

	"golang.org/x/sys/unix"
)

// poll rounds limit down to milliseconds. The loop spins through the remainder,
// because a message that left late would be reported as the server's latency.
func poll(fds []unix.PollFd, limit time.Duration) error {
	_, err := unix.Poll(fds, int(limit.Milliseconds()))
	return err
}

func sharpenTimers() (restore func()) { return func() {} }
