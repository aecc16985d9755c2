package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
	"example.org/broker/storage/raftlog"
)

// Progress announces a phase of long work. It returns a function to tell the share that is done, from 0 to
// 1, and one to call at the end.
type Progress func(phase string) (update func(share float64), finish func())

func noProgress(string) (func(float64), func()) { return func(float64) {}, func() {} }

// inspectionCache is the memory for the evictable chunks that replaying needs.
const inspectionCache = 32 << 20

// Inspection is data that is read for a check or a repair. It goes on past damage, and changes no file.
// Call Load, then Replay, and then perhaps Save.
type Inspection struct {
	// Faults has the first damage that was found in each file.
	Faults []Fault
	// Chunks and Bytes count what Load found sound.
	Chunks, Bytes int64
	// Earlier says that the last checkpoint's root is lost, so that Load took one before it, or none.
	Earlier bool

	ctx      context.Context
	dir      string
	manifest manifest
	latest   uint64 // the last batch of the last checkpoint
	read     func(id uint64) ([]byte, error)
	source   *source
	size     int64 // about, of all chunks
	lock     *os.File
	progress Progress
	store    *Store
	failure  error // that is no damage, such as a want of permission
}

// Fault is damage to a file.
type Fault struct {
	*DamageError
	// More is the number of further faults in the file.
	More int
}

// ErrNoData says that a directory is not one of a broker.
var ErrNoData = errors.New("it holds no data of a broker")

// Inspect locks a directory against a broker, and reads its manifest and its index. progress may be nil.
// Once the context is done, every step fails with its cause.
func Inspect(ctx context.Context, dir string, progress Progress) (_ *Inspection, err error) {
	in := &Inspection{ctx: ctx, dir: dir, progress: progress}
	if progress == nil {
		in.progress = noProgress
	}
	if in.lock, err = flock(dir, unix.LOCK_SH); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			in.Close()
		}
	}()
	if err := in.findManifest(); err != nil {
		return nil, err
	}
	a := auditChunks(in.source.Dir, in.manifest, true)
	in.read, in.size, in.latest = in.source.read, a.bytes, in.manifest.Journal.Batch
	in.manifest.NextChunk = max(in.manifest.NextChunk, a.nextID)
	if a.index != nil || a.logs != nil {
		in.noteFault(a.index)
		in.noteFault(a.logs)
		if err := in.source.scan(); err != nil {
			return nil, err
		}
	}
	if err := in.findRoot(); err != nil {
		return nil, err
	}
	in.store = in.detachedStore(in.read, in.manifest.NextChunk)
	return in, in.failure
}

// Close lets go of the directory.
func (in *Inspection) Close() {
	if in.source != nil {
		in.source.Close()
	}
	if in.lock != nil {
		in.lock.Close()
	}
}

// Store returns a store without files, on which the state for Load must be built.
func (in *Inspection) Store() *Store { return in.store }

func (in *Inspection) detachedStore(read func(uint64) ([]byte, error), nextID uint64) *Store {
	s := &Store{chunks: Chunks{path: in.dir, read: read, nextID: nextID}}
	s.chunks.cache.budget, s.chunks.cache.writtenBelow = inspectionCache, nextID
	return s
}

// noteFault takes nil too.
func (in *Inspection) noteFault(err error) {
	damage, isDamage := errors.AsType[*DamageError](err)
	if !isDamage {
		in.failure = cmp.Or(in.failure, err)
		return
	}
	if several, ok := errors.AsType[manyErrors](err); ok {
		for _, each := range several {
			in.noteFault(each)
		}
	} else if i := slices.IndexFunc(in.Faults, func(f Fault) bool { return f.Path == damage.Path }); i >= 0 {
		in.Faults[i].More++
	} else {
		in.Faults = append(in.Faults, Fault{DamageError: damage})
	}
}

// Load has a state decode the checkpoint under a Survey, which reads all of it. The state is the
// outermost value: if it is a Mender, Load returns what it tells.
func (in *Inspection) Load(state State) (lost []string, err error) {
	update, finish := in.progress("reading the checkpoint")
	defer finish()
	cs := &in.store.chunks
	cs.read = func(id uint64) ([]byte, error) {
		contents, err := in.read(id)
		if err == nil {
			in.Chunks, in.Bytes = in.Chunks+1, in.Bytes+int64(len(contents))
			update(in.shareOf(in.Bytes))
		}
		return contents, err
	}
	defer func() { cs.read = in.read }()
	if in.manifest.Garbage != 0 {
		_, err := cs.read(in.manifest.Garbage)
		in.noteFault(err)
	}
	lost, err = surveyRoot(in.store, state, in.manifest.Root, in.noteFault)
	in.noteFault(in.source.lacking)
	return lost, cmp.Or(in.failure, err)
}

func (in *Inspection) shareOf(bytes int64) float64 { return min(float64(bytes)/float64(in.size+1), 1) }

func surveyRoot(s *Store, state State, root uint64, fault func(error)) (lost []string, err error) {
	survey := &Survey{chunks: &s.chunks, fault: fault}
	s.root, s.chunks.survey = rootNode{Chunk{id: root}, state}, survey
	defer func() { s.chunks.survey, s.root.id = nil, 0 }()
	defer CatchDamage(&err)
	d := survey.Read(&s.root)
	if d == nil {
		return nil, nil
	}
	lost, left := survey.Value(func() any {
		state.Decode(d)
		return state
	})
	if !left {
		return nil, disk.Damaged(s.chunks.path, "a part of the checkpoint's root is lost")
	}
	return lost, nil
}

// Replay passes apply the batches after the checkpoint, and lost the gaps between them, in order.
func (in *Inspection) Replay(apply func(number uint64, batch *Decoder) error, lost func(journal.Gap)) error {
	m := in.manifest
	if m.Group != nil {
		return cmp.Or(in.replayLog(apply, lost), in.failure)
	}
	next := m.Journal.Batch + 1
	if !m.Closed {
		update, finish := in.progress("replaying the journal")
		defer finish()
		files, _ := readOnlyFS{}.List(in.journalDir().Path) // reading will tell what is wrong
		var done int64
		err := journal.Salvage(in.journalDir(), m.Journal, func(number uint64, batch []byte) error {
			next, done = number+1, done+journal.Footprint(len(batch), true)
			update(min(float64(done)/float64(int64(len(files))*m.JournalFileSize), 1))
			if err := context.Cause(in.ctx); err != nil {
				return err
			}
			return apply(number, &Decoder{buf: batch, chunks: &in.store.chunks})
		}, func(gap journal.Gap) {
			if next = gap.Last + 1; !in.Earlier || gap.Last > in.latest { // else it was released
				in.noteFault(gap.Cause)
			}
			lost(gap)
		})
		if err != nil {
			return err
		}
	}
	if next <= in.latest {
		lost(journal.Gap{First: next, Last: in.latest})
	}
	return in.failure
}

// replayLog is Replay for a member of a group, whose batches are numbered as its entries are.
func (in *Inspection) replayLog(apply func(number uint64, batch *Decoder) error, lost func(journal.Gap)) error {
	return raftlog.Salvage(in.journalDir(), in.manifest.Journal, *in.manifest.Group, func(index uint64, batch []byte) error {
		if err := context.Cause(in.ctx); err != nil {
			return err
		}
		return apply(index, &Decoder{buf: batch, chunks: &in.store.chunks})
	}, func(gap journal.Gap) { in.noteFault(gap.Cause) }, lost)
}

func (in *Inspection) journalDir() journal.Dir {
	return journal.Dir{FS: readOnlyFS{}, Path: filepath.Join(in.dir, journalName), FileSize: in.manifest.JournalFileSize}
}

// readOnlyFS can be used on a filesystem that is mounted so.
type readOnlyFS struct{ disk.Real }

func (readOnlyFS) Open(path string, mode disk.Mode) (disk.File, error) {
	if mode != disk.Buffered {
		return nil, fs.ErrPermission
	}
	return os.Open(path)
}
