package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/rs/zerolog"

	"example.org/broker/internal/host"
	"example.org/broker/storage/disk"
	"example.org/broker/storage/internal/rawbadger"
)

// yard is a chunkDB whose reclaimer takes steps only when told to.
type yard struct {
	*reclaimer
	t       testing.TB
	options Options
	next    uint64
	size    int // of each chunk
}

func newYard(t testing.TB, chunkSize int) *yard {
	t.Helper()
	y := &yard{t: t, options: Options{Dir: t.TempDir(), FS: disk.Real{}, Log: zerolog.Nop()}, next: 1, size: chunkSize}
	must(t, os.Mkdir(manifest{}.chunksDir(y.options.Dir), disk.DirPerm))
	y.open()
	t.Cleanup(func() { _ = y.close() }) // some tests break it
	return y
}

func (y *yard) open() {
	y.t.Helper()
	db, err := openChunkDB(y.options, manifest{})
	must(y.t, err)
	y.reclaimer = &reclaimer{chunkDB: db}
	must(y.t, y.countDead())
	y.room.valueLog = 8 << 20 // so that a few MB are not a small log
}

// reopen also seals the active log.
func (y *yard) reopen() {
	y.t.Helper()
	must(y.t, y.close())
	y.open()
}

func (y *yard) contents(id uint64) []byte {
	return bytes.Repeat(binary.BigEndian.AppendUint64(nil, id), y.size/8)
}

func (y *yard) store(count int) (ids []uint64) {
	y.t.Helper()
	var p parcel
	for i := range count {
		p.bytes = append(append(p.bytes, y.contents(y.next)...), make([]byte, checksumSize)...)
		p.chunks, ids = append(p.chunks, parcelChunk{y.next, len(p.bytes)}), append(ids, y.next)
		if y.next++; len(p.bytes) >= parcelSize || i == count-1 {
			must(y.t, y.write(&p))
			p.bytes, p.chunks = p.bytes[:0], p.chunks[:0]
		}
	}
	return ids
}

// thin removes the chunks but for each n-th, and returns those.
func (y *yard) thin(ids []uint64, n uint64) []uint64 {
	y.t.Helper()
	must(y.t, y.remove(slices.DeleteFunc(slices.Clone(ids), func(id uint64) bool { return id%n == 0 })))
	return slices.DeleteFunc(ids, func(id uint64) bool { return id%n != 0 })
}

// rest works as if a minute had passed since the last change, until no more can be done for now.
func (y *yard) rest() {
	y.t.Helper()
	y.takeStock()
	y.ledger.sealedLogs(func(a *logAccount) { a.pacedAt = time.Now().Add(-time.Minute) })
	for wait := time.Duration(0); wait == 0; {
		var err error
		wait, err = y.step()
		must(y.t, err)
	}
}

func (y *yard) logPath(number uint32) string { return filepath.Join(y.dir, rawbadger.LogName(number)) }

func (y *yard) awaitRemoval(number uint32) {
	y.t.Helper()
	waitFor(y.t, "the removal of "+y.logPath(number), func() bool {
		y.rest()
		return !hasContents(y.logPath(number))
	})
}

func (y *yard) mustHold(ids []uint64) {
	y.t.Helper()
	for _, id := range ids {
		if got, err := y.read(id); err != nil || !bytes.Equal(got, y.contents(id)) {
			y.t.Fatalf("chunk %d has %d bytes: %v", id, len(got), err)
		}
	}
}

func waitFor(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func TestALogWithoutSurvivorsGoesUnread(t *testing.T) {
	y := newYard(t, 4096)
	ids := y.store(100)
	y.reopen()
	must(t, y.remove(append(ids, ids...)))
	if empty, _ := y.choose(); !slices.Contains(empty, y.ledger.logs[1]) {
		t.Fatal("the log is not known to be empty")
	}
	y.awaitRemoval(1)
}

func TestChunksOfSeveralPartsAreMovedAndRemovedWhole(t *testing.T) {
	y := newYard(t, 2*partSize+8)
	ids := y.store(4)
	y.reopen()
	must(t, errors.Join(y.remove(ids[:2]), y.removeFrom(ids[3])))
	if alive := y.ledger.aliveIn(y.ledger.logs[1]); alive/1024 != 2*partSize/1024 {
		t.Errorf("%d bytes are alive", alive)
	}
	y.awaitRemoval(1)
	y.mustHold(ids[2:3])
}

func TestALogIsMovedOnlyOnceThatIsWorthIt(t *testing.T) {
	y := newYard(t, 32<<10)
	ids := y.store(100)
	y.reopen()
	must(t, y.remove(ids[:10]))
	if y.rest(); y.ledger.moved.Load() > 0 {
		t.Error("nine tenths of a log were moved to gain one")
	}
	must(t, y.remove(ids[10:30]))
	if _, best := y.choose(); best != nil {
		t.Error("a log that is still being consumed is to be moved")
	}
	y.reopen() // what is dead is counted anew
	y.awaitRemoval(1)
	y.mustHold(ids[30:])
	y.reopen()
	y.mustHold(ids[30:])
}

func TestALogThatDiesSlowlyIsNotWaitedFor(t *testing.T) {
	y := newYard(t, 32<<10)
	ids := y.store(100)
	y.reopen()
	must(t, y.remove(ids[:30]))
	y.ledger.logs[1].pacedAt = time.Now().Add(-time.Minute)
	must(t, y.remove(ids[30:32]))
	if _, best := y.choose(); best != y.ledger.logs[1] {
		t.Error("a trickle of deletions keeps a third of a log from coming back")
	}
}

func TestBadgersOwnEstimatesDoNotMatter(t *testing.T) {
	y := newYard(t, 32<<10)
	kept := y.store(100)
	y.reopen()
	gone := y.store(100)
	y.internals.discards.Update(1, 1<<62)
	y.reopen()
	must(t, y.remove(gone))
	for log := range uint32(100) {
		y.internals.discards.Update(100+log, 1)
	}
	if y.awaitRemoval(3); y.ledger.moved.Load() > 0 || !hasContents(y.logPath(1)) || *y.internals.discardSlots > 2 {
		t.Errorf("a log without garbage was moved, or %d estimates pile up", *y.internals.discardSlots)
	}
	y.mustHold(kept)
}

func TestNothingCountsAsDeadOnTheWordOfADamagedIndex(t *testing.T) {
	y := newYard(t, 4096)
	y.store(1000)
	y.reopen()
	f, err := os.OpenFile(table.NewFilename(1, y.dir), os.O_WRONLY, 0)
	must(t, err)
	_, err = f.WriteAt([]byte("rot"), 5000)
	must(t, errors.Join(err, f.Close()))
	if err := y.countDead(); err == nil || y.ledger.dead.Load() > 0 {
		t.Errorf("%d bytes are dead: %v", y.ledger.dead.Load(), err)
	}
	if must(t, y.empty(y.ledger.logs[1])); y.ledger.logs[1].emptyAt != 0 {
		t.Error("the log is to be removed")
	}
}

// startsQuickly reports whether a start after kill -9 would do without going through the index.
func (y *yard) startsQuickly() bool {
	y.t.Helper()
	d, err := rawbadger.Open(y.dir)
	must(y.t, err)
	defer d.Close()
	return new(audit).matchCensus(d)
}

func TestAStartNeedsNoWalkThroughTheIndexUnlessALogIsAmiss(t *testing.T) {
	y := newYard(t, 4096)
	ids := y.store(100)
	for _, step := range []func(){
		func() {}, y.reopen, func() { ids = y.thin(ids, 4) }, func() { y.awaitRemoval(1) }, y.reopen, func() { y.store(1) },
	} {
		if step(); !y.startsQuickly() {
			t.Fatal("the census is out of date")
		}
	}
	must(t, y.close())
	for _, number := range []uint32{3, 5} { // a sealed one, and the one with the last transaction
		whole, err := os.ReadFile(y.logPath(number))
		must(t, errors.Join(err, os.Truncate(y.logPath(number), int64(len(whole)-1))))
		if _, err := openChunkDB(y.options, manifest{}); err == nil || !strings.Contains(err.Error(), y.logPath(number)) {
			t.Fatalf("with log %d shortened: %v", number, err)
		}
		must(t, os.WriteFile(y.logPath(number), whole, disk.FilePerm))
	}
	y.open()
	y.mustHold(ids)
}

func TestALogStaysForAsLongAsASnapshotNeedsIt(t *testing.T) {
	y := newYard(t, 4096)
	ids := y.store(100)
	y.reopen()
	txn := y.db.NewTransaction(false)
	y.thin(slices.Clone(ids), 10)
	y.rest()
	y.rest()
	for _, id := range ids {
		if got, err := y.readAt(txn, id); err != nil || !bytes.Equal(got, y.contents(id)) {
			t.Fatalf("the snapshot's chunk %d: %v", id, err)
		}
	}
	txn.Discard()
	y.awaitRemoval(1)
}

func TestDamageInALogCostsOnlyTheChunkThatItHit(t *testing.T) {
	const inValue = 100
	for _, hit := range []uint64{4, 10} { // one that dies and one that lives
		for _, offset := range []int64{0, 2, 3, 8, inValue} {
			y := newYard(t, 512)
			ids := y.store(50)
			y.reopen()
			var at rawbadger.Pointer
			must(t, y.db.View(func(txn *badger.Txn) error {
				item, err := txn.Get(partKey(hit, 0))
				at, _ = rawbadger.PointerOf(item)
				return err
			}))
			ids = y.thin(ids, 5)
			f, err := os.OpenFile(y.logPath(1), os.O_WRONLY, 0)
			must(t, err)
			_, err = f.WriteAt([]byte{0xf5}, int64(at.Offset)+offset)
			must(t, err)
			must(t, f.Close())

			y.awaitRemoval(1)
			if slices.Contains(ids, hit) && offset == inValue {
				if _, err := y.read(hit); err == nil {
					t.Errorf("chunk %d reads without an error", hit)
				}
				ids = slices.DeleteFunc(ids, func(id uint64) bool { return id == hit })
			}
			y.mustHold(ids)
		}
	}
}

func TestALogThatCannotBeReadDoesNotHoldUpTheOthers(t *testing.T) {
	y := newYard(t, 4096)
	first := y.store(100)
	y.reopen()
	second := y.store(100)
	y.reopen()
	y.thin(first, 10)
	second = y.thin(second, 4)
	must(t, os.Truncate(y.logPath(1), 100_000))
	y.awaitRemoval(3) // each opening skips a number
	y.mustHold(second)
	if !hasContents(y.logPath(1)) {
		t.Error("the damaged log is gone")
	}
}

// A terabyte has 32 million segments. TREE_CHUNKS=32000000 gives the tree that many, as small values.
func TestSpaceAndCompactionsKeepUpWithALargeTree(t *testing.T) {
	count := 100_000
	if text := os.Getenv("TREE_CHUNKS"); text != "" {
		var err error
		count, err = strconv.Atoi(text)
		must(t, err)
	}
	y := newYard(t, 40)
	var failure atomic.Pointer[error]
	stop := sync.OnceFunc(y.reclaim(func(err error) { failure.Store(&err) }))
	defer stop()
	const step = 20_000
	for range count / step {
		y.store(step)
	}

	// A queue's traffic: the oldest chunks go, and as many come.
	turnover, tables, began := min(count, 2_000_000), y.internals.nextTable.Load(), time.Now()
	oldest := uint64(1)
	for range turnover / step {
		ids := make([]uint64, step)
		for i := range ids {
			ids[i], oldest = oldest, oldest+1
		}
		must(t, y.remove(ids))
		y.store(step)
	}
	tables, took := y.internals.nextTable.Load()-tables, time.Since(began)
	waitFor(t, "the space of the dead chunks", func() bool {
		deadest := 0.0
		y.ledger.sealedLogs(func(a *logAccount) { deadest = max(deadest, a.deadShare()) })
		return deadest < 0.5
	})
	t.Logf("%d chunks in %d tables of %d MB; turning %d over took %v and wrote %d tables; %d MB came back; %d MB of anonymous memory",
		count, y.room.tables.Load(), y.room.treeBytes.Load()>>20, turnover, took, tables, y.ledger.reclaimed.Load()>>20, host.MemoryUsage().Anonymous>>20)
	if perStep := int(tables) / (turnover / step); perStep > 40 {
		t.Errorf("%d tables were written for each %d chunks", perStep, step)
	}
	waitFor(t, "a compaction that is checked", func() bool {
		y.compactions.mu.Lock()
		defer y.compactions.mu.Unlock()
		return y.compactions.verified > 1
	})

	if stop(); failure.Load() != nil {
		t.Fatal(*failure.Load())
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		y.mustHold([]uint64{oldest + random.Uint64N(uint64(count))})
	}

	must(t, y.close())
	began = time.Now()
	db, err := openChunkDB(y.options, manifest{})
	must(t, err)
	y.chunkDB, took = db, time.Since(began)
	must(t, y.countDead())
	t.Logf("opening took %v, and then counting the dead in the background %v", took, time.Since(began)-took)
}

// spy reports Badger's lines for debugging before it passes them on.
type spy struct {
	badger.Logger
	hear func(format string)
}

func (s spy) Debugf(format string, args ...any) {
	s.hear(format)
	s.Logger.Debugf(format, args...)
}

func TestACompactionThatCannotMakeATableIsStoppedBeforeItLosesAnything(t *testing.T) {
	dir := t.TempDir()
	log := newBadgerLog(zerolog.Nop())
	c := newCompactions(log, newRoom(dir, zerolog.Nop()))
	c.patience = 10 * time.Millisecond
	var sawMemTable atomic.Bool
	db, err := badger.Open(badgerOptions(dir, spy{c, func(format string) {
		if strings.HasPrefix(format, beforeMemTable) {
			sawMemTable.Store(true)
		}
		if in := c.internals.Load(); in != nil && strings.HasPrefix(format, beforeTable) { // the name is taken
			_ = os.Symlink("nowhere", table.NewFilename(in.nextTable.Load(), dir))
		}
	}}))
	must(t, err)
	c.begin(internalsOf(db))

	var keys [][]byte
	for db.Levels()[0].NumTables < 2 && log.failure() == nil {
		keys = append(keys, binary.BigEndian.AppendUint64(make([]byte, 60_000), uint64(len(keys))))
		must(t, db.Update(func(txn *badger.Txn) error { return txn.Set(keys[len(keys)-1], nil) }))
	}
	waitFor(t, "the failure", func() bool { return log.failure() != nil })
	if !sawMemTable.Load() {
		t.Error("Badger no longer announces a new memtable")
	}
	must(t, db.View(func(txn *badger.Txn) (err error) {
		for i := 0; i < len(keys) && err == nil; i++ {
			_, err = txn.Get(keys[i])
		}
		return err
	}))
}

func TestSizesSuitTheFilesystemAndTheLimitOnFiles(t *testing.T) {
	const mb, gb, tb = 1 << 20, 1 << 30, 1 << 40
	for _, c := range []struct {
		capacity, files int64
		want            sizes
	}{
		{256 * mb, 1024, sizes{8 * mb, 2 * mb, 8 * mb}},
		{100 * gb, 61_000, sizes{64 * mb, 8 * mb, 128 * mb}},
		{100 * gb, 1024, sizes{512 * mb, 8 * mb, 128 * mb}},
		{2 * tb, 61_000, sizes{128 * mb, 8 * mb, 128 * mb}},
		{10 * tb, 61_000, sizes{gb, 8 * mb, 128 * mb}},
		{10 * tb, 1_000_000, sizes{64 * mb, 8 * mb, 128 * mb}},
	} {
		got := sizesFor(c.capacity, c.files)
		if got != c.want || c.capacity/got.valueLog > c.files/3 {
			t.Errorf("%d MB with %d files: %+v", c.capacity/mb, c.files, got)
		}
	}
}
