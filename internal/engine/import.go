package engine

import (
	"bufio"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/config"
	"example.org/broker/internal/host"
	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// An import stores lists and streams, so that they can leave memory, whenever it has minUnstored bytes of
// them. A checkpoint also rewrites pages of keys, which a file fills in no order, so with many keys it
// waits for a share of their size instead.
const (
	minUnstored   = 16 << 20
	importedCache = 4 << 20
)

// Import turns an RDB file into a closed data directory, for a store to adopt.
type Import struct {
	Dir    string
	Config config.Config
	Log    zerolog.Logger
	// Finish is called once the file has been read. It may refuse it after all, or else says whom the
	// data follows.
	Finish func(rdb.FileInfo) (Upstream, error)

	// These count what has been read, and may be looked at from any goroutine.
	Keys, Libraries atomic.Int64
}

// Run reads the file and no further. It replaces whatever is at Dir, and leaves nothing there if it fails.
func (im *Import) Run(file *bufio.Reader) (err error) {
	if err := os.RemoveAll(im.Dir); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(im.Dir))
		}
	}()
	im.Config.CacheSize = importedCache
	l := loader{Import: im, woken: make(chan struct{}, 1)}
	if l.Engine, err = Open(storage.Options{Dir: im.Dir, Log: im.Log, Wake: l.wake}, &im.Config, Unobserved{}); err != nil {
		return err
	}
	l.Call = &keyspace.Call{DB: l.Keyspace.DB(0)}
	l.Keyspace.Obey(func() { err = l.load(file) })
	if err != nil {
		l.Store.Abandon(err)
	}
	return l.Store.Close()
}

// Into imports the file into a store's directory that has no data; see fill.
func (im *Import) Into(dir string, file *bufio.Reader) error {
	return fill(storage.Options{Dir: dir, Log: im.Log}, im.Config, func(incoming string) error {
		im.Dir = incoming
		return im.Run(file)
	})
}

// loader is the rdb.Sink of an Import. Keys bypass the journal: only the last checkpoint counts.
type loader struct {
	Import *Import
	*Engine
	*keyspace.Call
	woken chan struct{}

	resident int // bytes of the whole values that cannot leave memory
	unstored int // bytes that can, since a checkpoint last began
	counted  int // of those in the value that is growing
}

func (l *loader) load(file *bufio.Reader) (err error) {
	defer storage.CatchDamage(&err)
	info, err := rdb.ReadFile(file, l)
	if err != nil {
		return err
	}
	upstream, err := l.Import.Finish(info)
	l.SetUpstream(upstream)
	return err
}

func (l *loader) AddLibrary(code []byte) error {
	l.Import.Libraries.Add(1)
	return l.Libraries.Import(l.DB, code, l.config.ScriptMemory.Of(host.Memory()))
}

func (l *loader) Put(index int, key []byte, entry keyspace.Entry, whole bool) error {
	db := l.Keyspace.DB(index)
	err := l.Run(func(*keyspace.Call) error {
		if old, found := db.Peek(key); found && (old.Object == nil || old.Object != entry.Object) {
			return errors.New("the key is repeated")
		}
		db.Put(key, entry)
		return nil
	})
	if err != nil {
		return err
	}
	if short := l.Store.CanAdd(l.unstored); short != "" {
		return errors.New("short of " + short)
	}
	if l.count(key, entry, whole) {
		l.store()
	}
	if !whole {
		db.Edit(key)
	}
	return l.Store.Err()
}

// count reports whether the store needs a turn.
func (l *loader) count(key []byte, entry keyspace.Entry, whole bool) bool {
	memory, cold := len(key)+len(entry.Value), 0
	if t := l.TypeOf(entry.Kind); entry.Object != nil && t.Memory != nil {
		if memory += t.Memory(entry.Object); t.Cold != nil {
			cold = t.Cold(entry.Object)
		}
	}
	grown := cold - l.counted
	l.unstored, l.counted = l.unstored+grown, cold
	if whole {
		l.resident, l.counted = l.resident+memory-cold, 0
		l.Import.Keys.Add(1)
	}
	return grown > 0
}

// store keeps a checkpoint going while the file is read. If the next is due first, the file waits.
func (l *loader) store() {
	if l.unstored < max(minUnstored, l.resident/2) {
		l.Store.Work(0)
		return
	}
	for l.Store.Stats().Checkpointing && l.Store.Err() == nil {
		if l.Store.Commit(); !l.Store.Work(time.Millisecond) && l.Store.Stats().Checkpointing {
			l.await()
		}
	}
	l.Store.Flush()
	l.Store.RequestCheckpoint()
	l.Store.Commit()
	l.unstored = 0
}

func (l *loader) wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

func (l *loader) await() {
	select {
	case <-l.woken:
	case <-time.After(10 * time.Millisecond):
	}
}
