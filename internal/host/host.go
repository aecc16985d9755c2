// Package host asks the operating system and the Go runtime about resources.
package host

import (
	"math"
	"time"

	"golang.org/x/sys/unix"
)

// FileLimit is the number of files that the process may have open.
func FileLimit() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// CPUTime is what the process has used.
func CPUTime() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}
