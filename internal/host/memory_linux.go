package host

import "golang.org/x/sys/unix"

// Memory is the machine's RAM, or 0 if it is unknown.
func Memory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit)
}
