package journal

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"example.org/broker/storage/disk"
)

var errPowerCut = errors.New("power cut")

// memFS is one directory in memory that remembers what has been synced.
type memFS struct {
	mu           sync.Mutex
	names        map[string]*memData
	durableNames map[string]*memData
	power        int // changes until the power fails; negative for never
}

type memData struct{ now, durable []byte }

func newMemFS() *memFS {
	return &memFS{names: map[string]*memData{}, durableNames: map[string]*memData{}, power: -1}
}

// afterPowerCut returns what the disk may hold: the synced names, and each sector old or new.
func (m *memFS) afterPowerCut(random *rand.Rand) *memFS {
	m.mu.Lock()
	defer m.mu.Unlock()
	after, names := newMemFS(), m.durableNames
	if random.IntN(2) == 0 {
		names = m.names
	}
	survival := random.Float64() * 1.5
	for _, name := range slices.Sorted(maps.Keys(names)) {
		data := names[name]
		contents := bytes.Clone(data.durable)
		for at := 0; at < len(contents); at += sectorSize {
			if random.Float64() < survival {
				copy(contents[at:at+sectorSize], data.now[at:])
			}
		}
		after.names[name] = &memData{contents, bytes.Clone(contents)}
	}
	after.durableNames = maps.Clone(after.names)
	return after
}

// change runs f, unless the power is off.
func (m *memFS) change(f func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.power == 0 {
		return errPowerCut
	}
	m.power--
	f()
	return nil
}

func (m *memFS) Open(path string, mode disk.Mode) (disk.File, error) {
	if mode == disk.Create {
		if err := m.change(func() { m.names[path] = &memData{} }); err != nil {
			return nil, err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.names[path] == nil {
		return nil, fs.ErrNotExist
	}
	return memFile{m, m.names[path], mode}, nil
}

func (m *memFS) Rename(from, to string) error {
	return m.change(func() {
		m.names[to] = m.names[from]
		delete(m.names, from)
	})
}

func (m *memFS) Remove(path string) error { return m.change(func() { delete(m.names, path) }) }

func (m *memFS) SyncDir(string) error {
	return m.change(func() { m.durableNames = maps.Clone(m.names) })
}

func (m *memFS) List(string) (names []string, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for path := range m.names {
		names = append(names, filepath.Base(path))
	}
	return names, nil
}

type memFile struct {
	fs   *memFS
	data *memData
	mode disk.Mode
}

func (f memFile) ReadAt(p []byte, offset int64) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if n := copy(p, f.data.now[min(int(offset), len(f.data.now)):]); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

func (f memFile) WriteAt(p []byte, offset int64) (int, error) {
	if f.mode == disk.Durable && (offset|int64(len(p)))%disk.BlockSize != 0 {
		return 0, errors.New("unaligned direct write")
	}
	err := f.fs.change(func() {
		f.data.now = append(f.data.now, make([]byte, max(0, int(offset)+len(p)-len(f.data.now)))...)
		copy(f.data.now[offset:], p)
	})
	if err == nil && f.mode == disk.Durable { // a step of its own, so that the write can be torn
		err = f.fs.change(func() { copy(f.data.durable[offset:], p) })
	}
	return len(p), err
}

func (f memFile) Sync() error {
	return f.fs.change(func() { f.data.durable = bytes.Clone(f.data.now) })
}

func (f memFile) Close() error { return nil }
