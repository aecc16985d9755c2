package host

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Memory is the machine's RAM, or 0 if it is unknown.
func Memory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit)
}

func resident() (all, anonymous int64) {
	var size, pages, shared int64
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &size, &pages, &shared); err != nil {
		return held(), held()
	}
	pageSize := int64(os.Getpagesize())
	return pages * pageSize, (pages - shared) * pageSize
}
