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
