package bench

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

func poll(fds []unix.PollFd, limit time.Duration) error {
	timeout := unix.NsecToTimespec(int64(limit))
	_, err := unix.Ppoll(fds, &timeout, nil)
	return err
}

// sharpenTimers makes this goroutine's polls end on time. Linux lets them run
// 50 µs over by default, which at a fixed rate would be reported as latency.
func sharpenTimers() (restore func()) {
	const finest, standard = 1, 0
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, finest, 0, 0, 0) // a refusal only costs precision
	return func() {
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, standard, 0, 0, 0)
		runtime.UnlockOSThread()
	}
}
