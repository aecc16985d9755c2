package disktest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"example.org/broker/storage/disk"
)

const sectorSize = 512

// PowerCut makes a new directory of what the disk may hold if the power fails now. Each sector that was
// not synced is old or new. Each directory has some of its changes since it was synced, the earliest first.
// From then on every call fails.
func (d *Disk) PowerCut(image string, random *rand.Rand) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.off = true
	cut{Disk: d, random: random, survival: random.Float64()*2 - 0.5}.restore(d.root, image)
}

// Kill makes a new directory of what a process that is killed now leaves. From then on every call fails.
func (d *Disk) Kill(image string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.off = true
	d.check(Copy(d.root.path, image))
}

// Copy copies a data directory, quickly in spite of Badger's sparse files, which may be in use.
func Copy(from, to string) error {
	if err := snapshotOf(from, anyZeros).write(to); err != nil {
		return err
	}
	entries, _ := os.ReadDir(from) // it may have been removed
	for _, entry := range entries {
		if entry.IsDir() {
			if err := Copy(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

type cut struct {
	*Disk
	random   *rand.Rand
	survival float64 // the chance of each sector
}

func (c cut) restore(n *node, path string) {
	switch {
	case n.badger != nil:
		c.check(c.between(n.badger, snapshotOf(n.path, logEndsAt)).write(path))
	case n.versions != nil:
		c.check(os.Mkdir(path, disk.DirPerm))
		versions := append(slices.Clip(n.versions), c.entries(n))
		entries := versions[c.random.IntN(len(versions))*min(c.random.IntN(3), 1)]
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			c.restore(entries[name], filepath.Join(path, name))
		}
	default:
		contents := bytes.Clone(n.contents)
		for _, w := range n.unsynced {
			contents = c.tear(contents, w)
		}
		c.check(os.WriteFile(path, contents, disk.FilePerm))
	}
}

// tear applies some sectors of a write.
func (c cut) tear(contents []byte, w write) []byte {
	for len(w.bytes) > 0 {
		size := min(len(w.bytes), int(sectorSize-w.offset%sectorSize))
		if c.random.Float64() < c.survival {
			contents = overlay(contents, w.offset, w.bytes[:size])
		}
		w = write{w.offset + int64(size), w.bytes[size:]}
	}
	return contents
}
