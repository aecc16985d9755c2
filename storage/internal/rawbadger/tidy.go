package rawbadger

import (
	"errors"
	"io/fs"
	"os"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/disk"
)

// Tidy clears away what a crash left half written, so that Badger meets only whole files. It is for a
// directory in which nothing is missing. needed tells how far each value log is still pointed into.
//
// The index goes first, and each step is durable before the next: a crash in between must not bring
// back a pointer to what is gone.
func (d *Dir) Tidy(fsys disk.FS, needed map[uint32]int64) error {
	t := tidier{Dir: d, fs: fsys}
	t.cut(d.file(badger.ManifestFilename), int64(d.listing.end), len(manifestMagic)-1)
	for _, l := range d.MemLogs {
		t.cut(l.Path, int64(l.end), LogHeaderSize)
	}
	t.do(func() error { return fsys.SyncDir(d.Path) })
	t.valueLogs(needed)
	t.do(t.keyRegistry)
	// Nothing needs Badger's count of dead bytes. It has no checksum, and a wrong one misleads its collector.
	t.cut(d.file("DISCARD"), 0, 0)
	return t.err
}

// tidier does nothing more after an error.
type tidier struct {
	*Dir
	fs  disk.FS
	err error
}

func (t *tidier) do(step func() error) {
	if t.err == nil {
		t.err = step()
	}
}

// cut durably shortens a file, if it exists, or removes it if no more than its header would be left. One of
// the right size is synced too: a killed process may have left its end in memory only, and Badger is about
// to delete files on its word.
func (t *tidier) cut(path string, size int64, header int) {
	t.do(func() error {
		switch _, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case size <= int64(header):
			return t.fs.Remove(path)
		}
		f, err := t.fs.Open(path, disk.Buffered)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := os.Truncate(path, size); err != nil {
			return err
		}
		return f.Sync()
	})
}

// valueLogs cuts off what follows the last value that is needed, which includes every write that never
// reached the index. Then it adds an empty log, because Badger cuts its newest off at the first fault,
// with all the sound values after it.
func (t *tidier) valueLogs(needed map[uint32]int64) {
	var newest, lastNeeded uint32
	for number := range t.Logs {
		if newest = max(newest, number); needed[number] > 0 {
			lastNeeded = max(lastNeeded, number)
		}
	}
	if newest == 0 {
		return
	}
	// It comes first, so that no number is ever used twice.
	t.do(func() error {
		return disk.Replace(t.fs, t.file(LogName(newest+1)), writing(make([]byte, LogHeaderSize)))
	})
	for number := range t.Logs {
		if number >= lastNeeded || needed[number] == 0 {
			t.cut(t.file(LogName(number)), needed[number], LogHeaderSize)
		}
	}
}

func writing(contents []byte) func(disk.File) error {
	return func(f disk.File) error {
		_, err := f.WriteAt(contents, 0)
		return err
	}
}

// keyRegistry removes one that Badger would refuse. It holds no keys, and Badger makes another.
func (t *tidier) keyRegistry() error {
	const ivSize = 16
	path := t.file(badger.KeyRegistryFileName)
	contents, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || string(contents[min(ivSize, len(contents)):]) == "Hello Badger":
		return err
	}
	return t.fs.Remove(path)
}
