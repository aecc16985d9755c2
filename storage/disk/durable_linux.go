package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openDurable bypasses the page cache where the filesystem allows it: overwriting allocated blocks
// that way takes one request to the device and no filesystem transaction.
func openDurable(path string) (File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|unix.O_DSYNC|unix.O_DIRECT, 0)
	if errors.Is(err, unix.EINVAL) {
		return os.OpenFile(path, os.O_RDWR|unix.O_DSYNC, 0)
	}
	return f, err
}

func bypassCache(f File) {
	if file, ok := f.(*os.File); ok {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_DIRECT) // not every filesystem can
	}
}

// askForHugePage may zero b. Pages that are already there would stay small, so it lets them go.
func askForHugePage(b []byte) {
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // only advice
	_ = unix.Madvise(b, unix.MADV_DONTNEED)
}
