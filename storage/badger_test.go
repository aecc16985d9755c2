package storage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/disk/disktest"
	"example.org/broker/storage/internal/rawbadger"
)

// vault is Badger with the chunks that it has promised to keep.
type vault struct {
	*chunkDB
	m    manifest
	kept map[uint64][]byte
}

func newVault() *vault {
	return &vault{m: newManifest(defaultJournalFileSize), kept: map[uint64][]byte{}}
}

func (v *vault) open(dir string, fs disk.FS) (err error) {
	if err := makeDirectory(fs, v.m.chunksDir(dir)); err != nil {
		return err
	}
	v.chunkDB, err = openChunkDB(Options{Dir: dir, FS: fs}, v.m)
	return err
}

// store is a checkpoint of some new chunks.
func (v *vault) store(chunks ...[]byte) error {
	var out outbox
	m, added := v.m, map[uint64][]byte{}
	for i, contents := range chunks {
		m.Root = v.nextID + uint64(i)
		m.NextChunk, added[m.Root] = m.Root+1, contents
		out.add(nil, m.Root, func(e *Encoder) { e.Raw(contents) })
	}
	out.seal()
	err := out.flush(v.chunkDB)
	if err == nil {
		err = v.seal(m)
	}
	if err == nil {
		v.m = m
		maps.Copy(v.kept, added)
	}
	return err
}

func (v *vault) verify() error {
	for id, want := range v.kept {
		if got, err := v.read(id); err != nil || !bytes.Equal(got, want) {
			return fmt.Errorf("chunk %d has %d bytes of %d: %w", id, len(got), len(want), err)
		}
	}
	return nil
}

// overflow fills the memtable, which Badger then writes to a table in the background.
func (v *vault) overflow() error {
	const keySize = 60 << 10
	b := v.newBatch()
	for i := range memTableSize/keySize + 8 {
		b.do(0, func(txn *badger.Txn) error { return txn.Delete(append(make([]byte, keySize), byte(i))) })
	}
	return b.finish()
}

// collect moves the survivors of every sealed value log, and removes the logs.
func (v *vault) collect() error {
	r := &reclaimer{chunkDB: v.chunkDB}
	var logs []*logAccount
	if err := r.countDead(); err != nil {
		return err
	}
	r.ledger.sealedLogs(func(a *logAccount) { logs = append(logs, a) })
	for _, a := range logs {
		if err := r.empty(a); err != nil {
			return err
		}
	}
	_, err := r.removeEmpty(logs)
	return err
}

// The engine's simulation seldom lives long enough for Badger's background work, so this one provokes it.
func TestPowerCutsDuringFlushesCompactionsAndCollections(t *testing.T) {
	cuts, err := strconv.Atoi(cmp.Or(os.Getenv("BADGER_CUTS"), "24"))
	must(t, err)
	for seed := range uint64(cuts+11) / 12 {
		random, scratch, v := rand.New(rand.NewPCG(seed, 3)), disktest.TempDir(t), newVault()
		dir := filepath.Join(scratch, "first")
		must(t, os.Mkdir(dir, disk.DirPerm))
		for life := range 12 {
			d, image := disktest.New(t, dir), filepath.Join(scratch, fmt.Sprint(life))
			tearing, calls := rand.New(rand.NewPCG(seed, uint64(life))), random.IntN(40)
			cut := sync.OnceFunc(func() { d.PowerCut(image, tearing) })
			d.Intercept(func(disktest.Call) error {
				if calls--; calls < 0 {
					cut()
				}
				return nil
			})
			err := v.open(dir, d)
			if err == nil {
				err = cmp.Or(v.verify(), v.churn(random))
				if random.IntN(2) == 0 {
					cut()
				}
				_ = v.close() // the power may be off
			}
			if cut(); err != nil && !errors.Is(err, disktest.ErrPowerCut) {
				t.Fatalf("seed %d, life %d: %v", seed, life, err)
			}
			d.Close()
			must(t, os.RemoveAll(dir))
			dir = image
		}
		must(t, v.open(dir, disk.Real{}))
		must(t, errors.Join(v.verify(), v.close(), os.RemoveAll(scratch)))
	}
}

func (v *vault) churn(random *rand.Rand) (err error) {
	for steps := 1 + random.IntN(6); steps > 0 && err == nil; steps-- {
		switch random.IntN(7) {
		case 0, 1:
			err = v.store(noise(random, random.IntN(40)), noise(random, random.IntN(20_000)), noise(random, 100))
		case 2:
			ids := slices.DeleteFunc(slices.Sorted(maps.Keys(v.kept)), func(id uint64) bool { return id == v.m.Root || random.IntN(2) == 0 })
			maps.DeleteFunc(v.kept, func(id uint64, _ []byte) bool { return slices.Contains(ids, id) })
			err = v.remove(ids)
		case 3:
			err = v.overflow()
		case 4:
			err = v.db.Flatten(1)
		default:
			err = v.collect()
		}
	}
	return err
}

func filledVault(t *testing.T) (v *vault, dir string) {
	v, dir = newVault(), disktest.TempDir(t)
	must(t, v.open(dir, disk.Real{}))
	for range 3 {
		must(t, v.store(bytes.Repeat([]byte("chunk"), 10_000)))
	}
	return v, dir
}

// That is how Badger reports a failed sync of a value log, a failed flush and a failed compaction.
func TestAFailureThatBadgerOnlyLogsIsFinal(t *testing.T) {
	for _, log := range []func(badger.Logger){
		func(l badger.Logger) { l.Errorf("Error while curlf sync: %v\n", disktest.ErrIO) },
		func(l badger.Logger) { l.Warningf("While running doCompact: %v\n", disktest.ErrIO) },
	} {
		v, _ := filledVault(t)
		log(v.db.Opts().Logger)
		for _, err := range []error{v.store([]byte("more")), v.store([]byte("again")), v.close()} {
			if err == nil || !strings.Contains(err.Error(), disktest.ErrIO.Error()) {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestDamageUnderARunningStoreIsAnErrorThatNamesTheFile(t *testing.T) {
	for name, harm := range map[string]func(path string) error{
		"000001.vlog": func(path string) error { return os.Truncate(path, 0) }, // which raises SIGBUS
		"000001.sst": func(path string) error {
			f, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err == nil {
				_, err = f.WriteAt([]byte{0xff}, 30)
				f.Close()
			}
			return err
		},
	} {
		v, dir := filledVault(t)
		must(t, errors.Join(v.close(), v.open(dir, disk.Real{})))
		must(t, harm(filepath.Join(v.dir, name)))
		if err := v.verify(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("with %s damaged: %v", name, err)
		}
		_ = v.close()
	}
}

func TestALostMemtableLogIsNoticedEvenIfLaterOnesAreThere(t *testing.T) {
	v, dir := filledVault(t)
	defer v.close()
	// An open iterator keeps the log from being removed after its flush.
	txn := v.db.NewTransaction(false)
	defer txn.Discard()
	defer txn.NewIterator(badger.IteratorOptions{}).Close()
	manifest, err := os.ReadFile(filepath.Join(v.dir, badger.ManifestFilename))
	must(t, errors.Join(err, v.overflow(), v.store([]byte("later"))))

	image := filepath.Join(disktest.TempDir(t), "image")
	must(t, disktest.Copy(dir, image))
	chunks := v.m.chunksDir(image)
	must(t, os.WriteFile(filepath.Join(chunks, badger.ManifestFilename), manifest, disk.FilePerm))
	must(t, os.Truncate(filepath.Join(chunks, "00001.mem"), 200))
	if _, err := openChunkDB(Options{Dir: image, FS: disk.Real{}}, v.m); err == nil || !strings.Contains(err.Error(), "00001.mem: it ends too early") {
		t.Errorf("got %v", err)
	}
}

// Badger deletes the tables that its MANIFEST no longer lists, and a power cut must not bring their names back.
func TestWhatAKilledProcessLeftInMemoryIsSyncedBeforeBadgerReliesOnIt(t *testing.T) {
	v, dir := filledVault(t)
	must(t, v.close())
	fs := &syncSpy{}
	must(t, errors.Join(v.open(dir, fs), v.close()))
	if !slices.Contains(fs.synced, filepath.Join(v.dir, badger.ManifestFilename)) {
		t.Errorf("only %v were synced", fs.synced)
	}
}

type syncSpy struct {
	disk.Real
	synced []string
}

type spiedFile struct {
	disk.File
	noteSync func()
}

func (s *syncSpy) Open(path string, mode disk.Mode) (disk.File, error) {
	f, err := s.Real.Open(path, mode)
	return spiedFile{f, func() { s.synced = append(s.synced, path) }}, err
}

func (f spiedFile) Sync() error {
	f.noteSync()
	return f.File.Sync()
}

func TestTheIDsOfAnUnfinishedCheckpointAreNotUsedAgain(t *testing.T) {
	v, dir := filledVault(t)
	finished := v.m
	must(t, v.store([]byte("unfinished")))
	unfinished := v.m.Root
	v.m = finished
	must(t, errors.Join(v.removeFrom(finished.NextChunk), v.close(), v.open(dir, disk.Real{})))
	defer v.close()
	if v.nextID <= unfinished {
		t.Errorf("the next ID is %d, and %d was used", v.nextID, unfinished)
	}
}

// A message can hold anything, a copy of another broker's value log included.
func TestAValueThatLooksLikeALogIsNotTakenForOne(t *testing.T) {
	other, _ := filledVault(t)
	must(t, other.close())
	v, dir := newVault(), disktest.TempDir(t)
	must(t, v.open(dir, disk.Real{}))
	foreign := disktest.Used(filepath.Join(other.dir, rawbadger.LogName(1)))
	must(t, errors.Join(v.store(foreign), v.store([]byte("second"), []byte("third")), v.close()))

	log := filepath.Join(v.dir, rawbadger.LogName(1))
	contents, err := os.ReadFile(log)
	must(t, err)
	clear(contents[20:40]) // the header of the first chunk's entry
	must(t, errors.Join(os.WriteFile(log, contents, disk.FilePerm), os.Remove(filepath.Join(v.dir, badger.ManifestFilename))))
	d, err := rawbadger.Open(v.dir)
	must(t, err)
	defer d.Close()
	s := source{Dir: d, ctx: t.Context(), progress: noProgress}
	must(t, s.scan())
	for id, want := range map[uint64]string{1: "", 2: "second", 3: "third"} {
		if got, _ := s.read(id); string(got) != want {
			t.Errorf("chunk %d is %.20q", id, got)
		}
	}
}

func TestAZeroedRecordOfBadgersManifestIsNotSkipped(t *testing.T) {
	v, dir := filledVault(t)
	must(t, errors.Join(v.close(), v.open(dir, disk.Real{})))
	must(t, errors.Join(v.store([]byte("in the second table")), v.close()))
	path := filepath.Join(v.dir, badger.ManifestFilename)
	contents, err := os.ReadFile(path)
	must(t, err)
	const firstTable = 16
	must(t, os.WriteFile(path, slices.Concat(contents[:firstTable], make([]byte, 16), contents[firstTable+12:]), disk.FilePerm))
	if err := v.open(dir, disk.Real{}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}
