package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/host"
	"example.org/broker/storage/disk"
)

// room shares out what is left of a filesystem, by who needs it most. Each use may take free space only
// down to its floor:
//
//	free ▲
//	     ├── reserve        writes that add data are refused from here down
//	     ├── forJournal     spare journal files
//	     ├── forCheckpoint  chunks
//	     ├── headroom       deleting and moving chunks, which is how space comes back
//	     └── 0              the files that Badger makes when it sees fit, and dies without
//
// Below a floor, ballast makes up the difference. Inodes and descriptors have one floor for all uses.
//
// A room is at first a guest's: that of an import, say, beside a running broker. A guest's chunks leave the
// reserve alone, and a guest waits only briefly. See settle.
type room struct {
	sizes
	dir string
	log zerolog.Logger

	// What Badger has, as the reclaimer last saw it.
	logBytes, logs, treeBytes, tables atomic.Int64

	resident atomic.Bool
	left     chan struct{} // closed when nobody is to wait any longer
	keeper   sync.WaitGroup
	outlook  atomic.Pointer[outlook]

	waiters    atomic.Int32
	lacking    atomic.Pointer[ShortageError] // what the last of them lacked
	progressAt atomic.Pointer[time.Time]     // when one began to wait, or space came back

	mu           sync.Mutex
	ballast      ballast
	ballastAfter time.Time     // before which no more is released
	ballastPause time.Duration // the last such pause
}

// ShortageError says that something could not be stored for want of a resource.
type ShortageError struct {
	Resource string // "disk space", "inodes" or "file descriptors"
	Dir      string
}

func (e *ShortageError) Error() string { return fmt.Sprintf("not enough %s for %s", e.Resource, e.Dir) }

// IsShortage reports whether an error is a *ShortageError.
func IsShortage(err error) bool {
	_, is := errors.AsType[*ShortageError](err)
	return is
}

const (
	diskSpace   = "disk space"
	inodes      = "inodes"
	descriptors = "file descriptors"
)

// lookInterval is how often the disk is looked at when nothing is being written.
const lookInterval = 100 * time.Millisecond

func newRoom(dir string, log zerolog.Logger) *room {
	r := &room{sizes: sizesAt(dir), dir: dir, log: log, ballast: findBallast(dir)}
	r.outlook.Store(&carefree)
	r.noteProgress()
	return r
}

// headroom covers a new memtable log, value log and table, and the output of a compaction.
func (r *room) headroom() int64 { return 8<<20 + min(r.treeBytes.Load(), 32<<20) }

// forCheckpoint leaves enough to move what is alive in one value log.
func (r *room) forCheckpoint() int64 { return r.headroom() + min(r.valueLog, r.logBytes.Load()) }

func (r *room) forJournal() int64 { return r.forCheckpoint() + r.working }

func (r *room) reserve() int64 { return r.headroom() + r.valueLog + 2*r.working }

// newFiles is how many files Badger and the journal may be making at once.
func (r *room) newFiles() int64 { return min(4+r.tables.Load(), mostNewFiles) }

const mostNewFiles = 32

func (r *room) shortOf(resource string) *ShortageError { return &ShortageError{resource, r.dir} }

// look checks that there are so many bytes free, and that files can be made.
func (r *room) look(bytes int64) (disk.Space, error) {
	space, err := disk.SpaceAt(r.dir)
	switch {
	case err != nil:
		return space, err
	case !host.HasFiles(r.newFiles()):
		return space, r.shortOf(descriptors)
	case space.Inodes < r.newFiles():
		return space, r.shortOf(inodes)
	case space.Free < bytes && (space.Unused < bytes || !r.isPrivilegedTo(bytes)):
		return space, r.shortOf(diskSpace)
	}
	return space, nil
}

// isPrivilegedTo tries whether the blocks that the filesystem keeps for root are ours. If root has filled
// the disk, ballast is released to those.
func (r *room) isPrivilegedTo(bytes int64) bool {
	if os.Geteuid() != 0 {
		return false
	}
	f, err := os.Create(filepath.Join(r.dir, "trial.ballast"))
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Join(os.Remove(f.Name()), disk.Allocate(f, 0, bytes), f.Truncate(0), f.Sync()) == nil
}

// claim is look, with the help of ballast if there is enough of it.
func (r *room) claim(bytes int64) error {
	for {
		space, err := r.look(bytes)
		shortage, short := errors.AsType[*ShortageError](err)
		if !short || shortage.Resource == descriptors || !r.releaseBallast(space, bytes) {
			return err
		}
	}
}

// releaseBallast reports whether it made progress towards the bytes. A program that is still trying to
// write would swallow all of the ballast, and race Badger for it. So it is released piece by piece, and
// only for as long as each is seen to stay free.
func (r *room) releaseBallast(before disk.Space, bytes int64) bool {
	const watchFor, longestPause = 20 * time.Millisecond, time.Minute
	r.mu.Lock()
	defer r.mu.Unlock()
	held, files := r.ballast.held()
	if before.Unused+held < bytes || before.Inodes+files < r.newFiles() {
		return false
	}
	now, err := disk.SpaceAt(r.dir)
	if err != nil || time.Now().Before(r.ballastAfter) {
		return false
	}
	onlyInodes, among := before.Inodes < r.newFiles() && before.Unused >= bytes, heavyPieces
	if onlyInodes {
		among = ballastPieces
	}
	size := r.ballast.release(among)
	if size == 0 {
		return false
	}
	time.Sleep(watchFor)
	after, err := disk.SpaceAt(r.dir)
	// Where bytes are not short the store itself goes on writing, so they say nothing about another program.
	if err == nil && (onlyInodes || after.Unused >= now.Unused+size/2) && (after.Inodes > 0 || now.Inodes > 0) {
		r.ballastPause = 0
		return true
	}
	r.ballastPause = min(max(2*r.ballastPause, lookInterval), longestPause)
	r.ballastAfter = time.Now().Add(r.ballastPause)
	return false
}

// claimBriefly is claim for one who cannot wait for long. Some filesystems take a moment to free a file.
func (r *room) claimBriefly(bytes int64) error {
	err := r.claim(bytes)
	for tries := 0; IsShortage(err) && tries < 10; tries++ {
		time.Sleep(lookInterval)
		err = r.claim(bytes)
	}
	return err
}

// spend runs a write once its bytes fit above a floor. The write may return a *ShortageError, if it can
// be run again. No Badger transaction may be open meanwhile: it would keep space from coming back.
func (r *room) spend(bytes int64, floor func() int64, write func() error) error {
	claim := r.claim
	if !r.resident.Load() { // which includes a broker that is starting
		claim = r.claimBriefly
	}
	try := func() error {
		if err := claim(bytes + floor()); err != nil {
			return err
		}
		return write()
	}
	err := try()
	if !IsShortage(err) || !r.resident.Load() {
		return err
	}
	r.noteProgress()
	r.waiters.Add(1)
	defer r.waiters.Add(-1)
	for shortage, short := errors.AsType[*ShortageError](err); short; shortage, short = errors.AsType[*ShortageError](err) {
		r.lacking.Store(shortage)
		select {
		case <-r.left:
			return errLeft
		case <-time.After(lookInterval / 4):
			err = try()
		}
	}
	return err
}

// storeChunks is spend for a checkpoint's chunks. Even a guest may store the few of a checkpoint that only
// closes a directory.
func (r *room) storeChunks(bytes int64, write func() error) error {
	const few = 256 << 10
	switch {
	case bytes < few:
		return r.spend(bytes, r.headroom, write)
	case !r.resident.Load():
		if _, err := r.look(bytes + r.reserve() + r.working); err != nil {
			return err
		}
	}
	return r.spend(bytes, r.forCheckpoint, write)
}

// replaceFile is spend for a write that leaves things as they were if it fails, as disk.Replace does.
func (r *room) replaceFile(write func() error) error {
	return r.spend(0, func() int64 { return 64 << 10 }, func() error { return r.asShortage(write()) })
}

// asShortage turns an error that may pass into a *ShortageError.
func (r *room) asShortage(err error) error {
	if !disk.IsFull(err) {
		return err
	}
	if _, lack := r.look(0); IsShortage(lack) {
		return lack
	}
	return r.shortOf(diskSpace) // or a quota, which no look shows
}

func (r *room) noteProgress() {
	now := time.Now()
	r.progressAt.Store(&now)
}
