// Package disktest is the one stand-in for a disk in tests. It can hold up any call, fail it, or lose
// power before it.
//
// A Disk works on a real directory, which plays the page cache, and keeps in memory what has reached the
// platter. So code that goes past disk.FS, as Badger does, still sees the same files. A test that cuts
// the power must not store 64 KB of zeros in a row in Badger.
package disktest

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"example.org/broker/storage/disk"
)

// Kind is what a call does.
type Kind string

// The calls that change something. A disk.Durable write is a Write and then a Sync, so that it can be torn.
const (
	Create  Kind = "create"
	Write   Kind = "write"
	Sync    Kind = "sync"
	Rename  Kind = "rename"
	Remove  Kind = "remove"
	SyncDir Kind = "syncdir"
)

// Call is one that is about to be made.
type Call struct {
	Kind Kind
	Path string
	// Durable says that the file was opened as disk.Durable.
	Durable bool
}

var (
	// ErrPowerCut is what every call returns after PowerCut or Kill.
	ErrPowerCut = errors.New("power cut")
	// ErrIO is an error for an interceptor to return.
	ErrIO error = syscall.EIO
	// ErrSkip is what an interceptor returns to have a call report success without doing anything.
	ErrSkip = errors.New("skip")
)

// Disk is a disk.FS for everything below one directory.
type Disk struct {
	disk.Real
	t         testing.TB
	intercept atomic.Pointer[func(Call) error]

	mu    sync.Mutex
	root  *node
	nodes map[uint64]*node // by inode
	off   bool
}

// node is a file or a directory.
type node struct {
	pin  *os.File // so that its inode is not used again
	path string   // where it was last seen

	contents []byte
	unsynced []write

	// versions are a directory's entries when it was last synced, and after each change since.
	versions []map[string]*node
	badger   snapshot // in their place, for a directory of Badger's
}

type write struct {
	offset int64
	bytes  []byte
}

// New takes over a directory. What is in it counts as durable.
func New(t testing.TB, dir string) *Disk {
	d := &Disk{t: t, nodes: map[uint64]*node{}}
	if d.root = d.find(dir); d.root == nil {
		t.Fatalf("%s is missing", dir)
	}
	t.Cleanup(d.Close)
	return d
}

// Close lets go of the files before the test ends.
func (d *Disk) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, n := range d.nodes {
		n.pin.Close()
	}
	d.nodes, d.root, d.off = nil, nil, true
}

// Intercept has before called, on the caller's goroutine, ahead of each call that changes something. It may
// block. If it returns an error the call fails: a Write is then half done, and a Sync forgets what it
// should have stored, as Linux does.
func (d *Disk) Intercept(before func(Call) error) { d.intercept.Store(&before) }

// do runs a change under the lock. The change is told of an interceptor's error, and need not return it.
func (d *Disk) do(call Call, change func(failing bool) error) error {
	var injected error
	if before := d.intercept.Load(); before != nil && *before != nil {
		injected = (*before)(call)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.off:
		return ErrPowerCut
	case errors.Is(injected, ErrSkip):
		return nil
	case injected == nil:
		return change(false)
	case call.Kind == Write || call.Kind == Sync:
		_ = change(true)
	}
	return &os.PathError{Op: string(call.Kind), Path: call.Path, Err: injected}
}

// find returns the node at a path, or nil. One that was not made through the Disk is durable as it is.
func (d *Disk) find(path string) *node {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	info, err := f.Stat()
	d.check(err)
	inode := info.Sys().(*syscall.Stat_t).Ino
	if n := d.nodes[inode]; n != nil {
		f.Close()
		n.path = path
		return n
	}
	n := &node{pin: f, path: path}
	d.nodes[inode] = n
	if info.IsDir() {
		d.syncDir(n)
	} else if !isBadgers(filepath.Dir(path)) {
		n.contents = readSparse(f, anyZeros).whole()
	}
	return n
}

func (d *Disk) entries(dir *node) map[string]*node {
	entries := map[string]*node{}
	names, _ := d.List(dir.path) // it may have been removed
	for _, name := range names {
		if n := d.find(filepath.Join(dir.path, name)); n != nil {
			entries[name] = n
		}
	}
	return entries
}

func (d *Disk) syncDir(dir *node) {
	if isBadgers(dir.path) {
		dir.badger = snapshotOf(dir.path, logEndsAt)
	} else {
		dir.versions = []map[string]*node{d.entries(dir)}
	}
}

// changeName makes a change to a directory.
func (d *Disk) changeName(kind Kind, path string, change func() error) error {
	return d.do(Call{Kind: kind, Path: path}, func(bool) error {
		dir := d.find(filepath.Dir(path))
		err := change()
		if err == nil && dir.badger == nil {
			dir.versions = append(dir.versions, d.entries(dir))
		}
		return err
	})
}

// Rename implements disk.FS.
func (d *Disk) Rename(from, to string) error {
	return d.changeName(Rename, to, func() error { return os.Rename(from, to) })
}

// Remove implements disk.FS.
func (d *Disk) Remove(path string) error {
	return d.changeName(Remove, path, func() error { return os.Remove(path) })
}

// SyncDir implements disk.FS.
func (d *Disk) SyncDir(path string) error {
	return d.do(Call{Kind: SyncDir, Path: path}, func(bool) error {
		dir := d.find(path)
		if dir == nil {
			return &os.PathError{Op: "open", Path: path, Err: os.ErrNotExist}
		}
		d.syncDir(dir)
		return nil
	})
}

// Open implements disk.FS.
func (d *Disk) Open(path string, mode disk.Mode) (disk.File, error) {
	if mode == disk.Create {
		err := d.changeName(Create, path, func() error {
			_ = os.Remove(path) // a new inode stands for the truncation, which may not last either
			return os.WriteFile(path, nil, disk.FilePerm)
		})
		if err != nil {
			return nil, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.off {
		return nil, ErrPowerCut
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &file{File: f, disk: d, node: d.find(path), durable: mode == disk.Durable}, nil
}

type file struct {
	*os.File
	disk    *Disk
	node    *node
	durable bool
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	if f.durable && (offset|int64(len(p)))%disk.BlockSize != 0 {
		return 0, errors.New("a direct write is not aligned")
	}
	err := f.disk.do(Call{Write, f.Name(), f.durable}, func(failing bool) error {
		if failing {
			p = p[:len(p)/2&^(sectorSize-1)]
		}
		f.node.unsynced = append(f.node.unsynced, write{offset, slices.Clone(p)})
		_, err := f.File.WriteAt(p, offset)
		return err
	})
	if err == nil && f.durable {
		err = f.sync(offset, offset+int64(len(p)))
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *file) Sync() error { return f.sync(0, math.MaxInt64) }

// sync stores what was written between two offsets.
func (f *file) sync(from, to int64) error {
	return f.disk.do(Call{Sync, f.Name(), f.durable}, func(failing bool) error {
		var left []write
		for _, w := range f.node.unsynced {
			size := int64(len(w.bytes))
			start, end := min(max(from-w.offset, 0), size), min(max(to-w.offset, 0), size)
			if start < end && !failing {
				f.node.contents = overlay(f.node.contents, w.offset+start, w.bytes[start:end])
			}
			left = append(left, write{w.offset, w.bytes[:start]}, write{w.offset + end, w.bytes[end:]})
		}
		f.node.unsynced = slices.DeleteFunc(left, func(w write) bool { return len(w.bytes) == 0 })
		return nil
	})
}

func overlay(contents []byte, offset int64, bytes []byte) []byte {
	contents = append(contents, make([]byte, max(0, int(offset)+len(bytes)-len(contents)))...)
	copy(contents[offset:], bytes)
	return contents
}

// check may be called on any goroutine.
func (d *Disk) check(err error) {
	if err != nil {
		d.t.Errorf("disktest: %v", err)
	}
}

// TempDir is t.TempDir, but in memory where the system offers that, since syncs are simulated anyway.
func TempDir(t testing.TB) string {
	const memory, enough = "/dev/shm", 2 << 30
	var fs syscall.Statfs_t
	if syscall.Statfs(memory, &fs) != nil || fs.Bavail*uint64(fs.Bsize) < enough {
		return t.TempDir()
	}
	dir, err := os.MkdirTemp(memory, "broker-test") // t.TempDir cannot choose the place
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
