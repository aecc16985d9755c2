// Package host asks the operating system and the Go runtime about resources.
package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime is what the process has used.
func CPUTime() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

// MappedMemory is the part of the process's resident memory that is pages of files.
func MappedMemory() int64 {
	all, anonymous := resident()
	return all - anonymous
}
