//go:build !linux

package disk

import "os"

// openDurable syncs after each write. On macOS only that (F_FULLFSYNC) reaches past the drive's cache.
func openDurable(path string) (File, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	return syncingFile{f}, err
}

type syncingFile struct{ *os.File }

func (f syncingFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	if err == nil {
		err = f.Sync()
	}
	return n, err
}

func bypassCache(File) {}

func askForHugePage([]byte) {}
