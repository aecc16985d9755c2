package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"example.org/broker/internal/atomicfile"
)

// WriteFile is atomicfile.Write for a path that may also be a device or a pipe, which is simply written to.
func WriteFile(path string, fill func(io.Writer) error) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory; name a file", path)
	case !info.Mode().IsRegular():
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(f), f.Close())
	}
	return atomicfile.Write(path, func(f *os.File) error { return fill(f) })
}
