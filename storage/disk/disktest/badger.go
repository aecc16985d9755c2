package disktest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.org/broker/storage/disk"
)

// Badger writes through mappings, which no interface can see. So its directory is known at two moments:
// when the store last synced it, and at the cut. What may lie between follows from Badger's own order:
//
//	commit:     value log · sync · perhaps a new value log · perhaps a new memtable log · memtable log · sync
//	flush:      table · sync · MANIFEST · sync · empty the memtable log · remove it
//	compaction: tables · sync · sync of the directory · MANIFEST · sync · empty the old tables · remove them
//	collection: commits · empty the value log · remove it

func isBadgers(dir string) bool { return strings.HasPrefix(filepath.Base(dir), "chunks") }

// sparse is a file without the zeros at its end.
type sparse struct {
	data []byte
	size int64
}

// How many zeros in a row a reader takes for the end of a file's data. Badger's logs have some MB of them
// allocated, and reading those at each sync would take most of a simulation's time.
const (
	anyZeros  = math.MaxInt
	logEndsAt = 64 << 10
)

func readSparse(f *os.File, enoughZeros int) (s sparse) {
	if info, err := f.Stat(); err == nil {
		s.size = info.Size()
	}
	var end int64
	for {
		start, err := f.Seek(end, unix.SEEK_DATA)
		if err != nil {
			break
		}
		if end, err = f.Seek(start, unix.SEEK_HOLE); err != nil {
			break
		}
	}
	var block, zeros [32 << 10]byte
	for at := int64(0); at < end && int(at)-len(s.data) < enoughZeros; at += int64(len(block)) {
		if n, _ := f.ReadAt(block[:], at); !bytes.Equal(block[:n], zeros[:n]) { // Badger may be emptying it
			s.data = overlay(s.data, at, block[:n])
		}
	}
	s.data = bytes.TrimRight(s.data, "\x00")
	s.size = max(s.size, int64(len(s.data)))
	return s
}

// Used returns a file's contents without the zeros at its end, or nil.
func Used(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	return readSparse(f, anyZeros).data
}

func (s sparse) whole() []byte { return overlay(slices.Clip(s.data), s.size, nil) }

// snapshot is the files of a directory, by name.
type snapshot map[string]sparse

// snapshotOf reads a directory while Badger may be at work in it: each log before those that it points
// into, and all over again if the set of files has changed meanwhile.
func snapshotOf(dir string, enoughZeros int) snapshot {
	outline := func() (names []string, manifest []byte) {
		entries, _ := os.ReadDir(dir) // it may have been removed
		for _, entry := range entries {
			if !entry.IsDir() && filepath.Ext(entry.Name()) != ".ballast" {
				names = append(names, entry.Name())
			}
		}
		manifest, _ = os.ReadFile(filepath.Join(dir, "MANIFEST"))
		return names, manifest
	}
	for {
		s := snapshot{}
		names, manifest := outline()
		for _, memLogs := range []bool{true, false} {
			for _, name := range names {
				if strings.HasSuffix(name, ".mem") != memLogs {
					continue
				}
				if f, err := os.Open(filepath.Join(dir, name)); err == nil {
					s[name] = readSparse(f, enoughZeros)
					f.Close()
				}
			}
		}
		if namesNow, manifestNow := outline(); slices.Equal(names, namesNow) && bytes.Equal(manifest, manifestNow) {
			return s
		}
	}
}

func (s snapshot) write(dir string) error {
	err := os.Mkdir(dir, disk.DirPerm)
	for name, file := range s {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(path, file.data, disk.FilePerm), os.Truncate(path, file.size))
	}
	return err
}

func (s snapshot) names(ext string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool { return filepath.Ext(name) != ext })
}

// between returns a state that a power cut can leave.
func (c cut) between(synced, now snapshot) snapshot {
	if c.random.IntN(2) == 0 {
		return c.whileWritingData(synced, now)
	}
	return c.whileWritingIndex(synced, now)
}

// whileWritingData has the value logs and the new tables torn, before the index refers to them.
func (c cut) whileWritingData(synced, now snapshot) snapshot {
	image := maps.Clone(synced)
	for _, name := range slices.Concat(now.names(".vlog"), now.names(".sst")) {
		c.tearFile(image, synced, now, name)
	}
	const header = 8
	old, manifest := synced["MANIFEST"].whole(), now["MANIFEST"].whole()
	if record, grew := bytes.CutPrefix(manifest, old); grew && len(old) > 0 && len(record) > header {
		size := header + int(binary.BigEndian.Uint32(record))
		written := len(old) + c.random.IntN(min(size, len(record)))
		image["MANIFEST"] = sparse{manifest[:written], int64(max(written, (len(old)+size)*c.random.IntN(2)))}
	}
	return image
}

// whileWritingIndex has the newest memtable log torn, and the names of logs made or removed in part.
func (c cut) whileWritingIndex(synced, now snapshot) snapshot {
	image := maps.Clone(now)
	if logs := now.names(".mem"); len(logs) > 0 {
		c.tearFile(image, synced, now, logs[len(logs)-1])
	}
	for _, name := range now.names(".vlog") {
		if _, old := synced[name]; !old && c.random.IntN(2) == 0 {
			delete(image, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(synced)) {
		if _, kept := now[name]; !kept {
			switch c.random.IntN(3) {
			case 0:
				image[name] = synced[name]
			case 1:
				image[name] = sparse{}
			}
		}
	}
	return image
}

// tearFile gives a file some of its changed sectors. A new one may also be missing or empty.
func (c cut) tearFile(image, synced, now snapshot, name string) {
	old, existed := synced[name]
	switch chance := c.random.IntN(4); {
	case !existed && chance == 0:
		delete(image, name)
	case !existed && chance == 1:
		image[name] = sparse{}
	default:
		data := c.tear(bytes.Clone(old.data), write{0, now[name].data})
		image[name] = sparse{data, max(old.size, now[name].size)}
	}
}
