package storage

import (
	"os"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/y"
	"github.com/dgraph-io/ristretto/v2/z"
)

// internals is what Badger knows about its files and does not export. Without it there is no way to
// allocate a file before Badger writes to its mapping, or to choose which value log goes.
//
// The names are looked up when a database opens, or at its first write, so a version of Badger that has
// changed one fails every test at once. Only clearDiscards and a logSyncer change anything.
type internals struct {
	logsLock  *sync.RWMutex
	logs      reflect.Value // a map of files by number
	newestLog *uint32
	logEnd    *atomic.Uint32 // in the newest
	syncsLogs *bool

	memTableLock *sync.RWMutex
	memTable     reflect.Value

	discards     discardStats
	discardSlots *int // in use; guarded by discards
	readers      *y.WaterMark
	nextTable    *atomic.Uint64
}

// discardStats is Badger's mapped file with an estimate of the dead bytes in each value log. It collects
// the log that has most.
type discardStats interface {
	// Update adds to a log's estimate, and returns it.
	Update(log uint32, bytes int64) int64
	sync.Locker
}

func internalsOf(db *badger.DB) *internals {
	root := reflect.ValueOf(db)
	return &internals{
		logsLock:     addressOf[sync.RWMutex](root, "vlog", "filesLock"),
		logs:         field(root, "vlog", "filesMap"),
		newestLog:    addressOf[uint32](root, "vlog", "maxFid"),
		logEnd:       addressOf[atomic.Uint32](root, "vlog", "writableLogOffset"),
		syncsLogs:    addressOf[bool](root, "vlog", "opt", "SyncWrites"),
		memTableLock: addressOf[sync.RWMutex](root, "lock"),
		memTable:     field(root, "mt"),
		discards:     field(root, "vlog", "discardStats").Interface().(discardStats),
		discardSlots: addressOf[int](root, "vlog", "discardStats", "nextEmptySlot"),
		readers:      *addressOf[*y.WaterMark](root, "orc", "readMark"),
		nextTable:    addressOf[atomic.Uint64](root, "lc", "nextFileID"),
	}
}

// field follows a path of names through structs and pointers to them.
func field(v reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		v = reflect.Indirect(v).FieldByName(name)
		v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	}
	return v
}

func addressOf[T any](v reflect.Value, path ...string) *T {
	return field(v, path...).Addr().Interface().(*T)
}

func mappedFile(v reflect.Value, path ...string) *z.MmapFile {
	return *addressOf[*z.MmapFile](v, append(path, "MmapFile")...)
}

// activeLog is the number of the value log that takes writes. Those before it no longer change.
func (in *internals) activeLog() uint32 {
	in.logsLock.RLock()
	defer in.logsLock.RUnlock()
	return *in.newestLog
}

// logNumbers lists the value logs, in no order.
func (in *internals) logNumbers() (numbers []uint32) {
	in.logsLock.RLock()
	defer in.logsLock.RUnlock()
	for _, key := range in.logs.MapKeys() {
		numbers = append(numbers, uint32(key.Uint()))
	}
	return numbers
}

// valueLog returns a log that exists. Writes may remap the active one.
func (in *internals) valueLog(number uint32) *z.MmapFile {
	in.logsLock.RLock()
	defer in.logsLock.RUnlock()
	return mappedFile(in.logs.MapIndex(reflect.ValueOf(number)))
}

// valueLogFile returns nil for a log that is gone. Badger closes the file with the log.
func (in *internals) valueLogFile(number uint32) *os.File {
	in.logsLock.RLock()
	defer in.logsLock.RUnlock()
	if log := in.logs.MapIndex(reflect.ValueOf(number)); log.IsValid() {
		return mappedFile(log).Fd
	}
	return nil
}

// memTableLog is the file behind the memtable. Writes may replace it.
func (in *internals) memTableLog() *z.MmapFile {
	in.memTableLock.RLock()
	defer in.memTableLock.RUnlock()
	return mappedFile(in.memTable, "wal")
}

// clearDiscards drops the estimates, for which the ledger stands in. Badger would keep one for every log that
// there has ever been, sort them all for each new one, and grow their file on a full disk.
func (in *internals) clearDiscards() {
	in.discards.Lock()
	defer in.discards.Unlock()
	*in.discardSlots = 0
}

func (in *internals) discardsFile() *z.MmapFile { return mappedFile(reflect.ValueOf(in.discards)) }
