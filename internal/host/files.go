package host

import (
	"math"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// FileLimit is how many descriptors the process may have. Go has raised it to the hard limit.
func FileLimit() int64 {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // cannot fail with these arguments
	return int64(min(limit.Cur, math.MaxInt32))
}

// FileReserve is how many of the descriptors are for files that are open for a moment only.
func FileReserve(limit int64) int64 { return min(limit/3, 512) }

// FilesAreScarce reports whether the reserve is all that is left. That is for the store, which must never
// run out.
func FilesAreScarce() bool { return !HasFiles(FileReserve(FileLimit())) }

// HasFiles reports whether n more files can be opened. A new descriptor is always the lowest free one, so
// the highest stay free until there are no others. It looks at those without taking them.
func HasFiles(n int64) bool {
	limit := FileLimit()
	fd, err := unix.Dup(unix.Stderr) // Go sees to it that this one is open
	if err != nil {
		return false
	}
	_ = unix.Close(fd) // nothing was written
	if int64(fd) < limit-2*FileReserve(limit)-n {
		return true
	}
	for ; n > 0 && int64(fd) < limit; fd++ {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil {
			n--
		}
	}
	return n <= 0
}

// MapLimit is how many files the process can keep mapped. The rest of the kernel's limit is left to the
// runtime, which dies without it.
var MapLimit = sync.OnceValue(func() int64 {
	text, _ := os.ReadFile("/proc/sys/vm/max_map_count")
	limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return math.MaxInt32
	}
	return limit - min(limit/2, 4096)
})
