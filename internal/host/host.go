// Package host asks the operating system and the Go runtime about resources.
package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// FilesAreScarce reports whether the last few file descriptors are all that is left. Those are for the
// store, which must never run out. A new descriptor is always the lowest free one, so its number tells.
func FilesAreScarce() bool {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // cannot fail with these arguments
	fd, err := unix.Dup(unix.Stderr)               // Go sees to it that this one is open
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	return uint64(fd) >= limit.Cur-min(limit.Cur/3, 512)
}

// CPUTime is what the process has used.
func CPUTime() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}
