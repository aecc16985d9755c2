package host

import "golang.org/x/sys/unix"

// Memory is the machine's RAM, or 0 if it is unknown.
func Memory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}

// resident goes by the runtime's books, since the kernel tells only through cgo.
func resident() (all, anonymous int64) { return held(), held() }
