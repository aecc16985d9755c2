package storage

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/disk/disktest"
)

// shelf is the smallest State: a row of cells, each a chunk, to which records append. Appending shows a
// record that is replayed on a checkpoint that already has it.
type shelf struct {
	store *Store
	cells [32]cell
}

type cell struct {
	Chunk
	bytes []byte
}

func (c *cell) Encode(e *Encoder) { e.Bytes(c.bytes) }

func (s *shelf) Encode(e *Encoder) {
	for i := range s.cells {
		e.Child(&s.cells[i])
	}
}

func (s *shelf) Decode(d *Decoder) {
	for i := range s.cells {
		s.cells[i].bytes = d.LoadChild(&s.cells[i]).Bytes()
	}
}

func (s *shelf) Replay(d *Decoder) error {
	for d.More() {
		s.apply(d.Count(), d.Bytes())
	}
	return nil
}

// apply appends to a cell, or empties it.
func (s *shelf) apply(i int, more []byte) {
	c := &s.cells[i]
	s.store.Chunks().WillChange(c)
	if c.bytes = append(c.bytes, more...); len(more) == 0 {
		c.bytes = nil
	}
}

func (s *shelf) change(i int, more []byte) {
	s.apply(i, more)
	_, e := s.store.OpenBatch()
	e.Count(i)
	e.Bytes(more)
}

func (s *shelf) mustEqual(t *testing.T, want *shelf) {
	t.Helper()
	for i := range s.cells {
		if !bytes.Equal(s.cells[i].bytes, want.cells[i].bytes) {
			t.Fatalf("cell %d has %d bytes that are not the %d written", i, len(s.cells[i].bytes), len(want.cells[i].bytes))
		}
	}
}

func tryOpen(dir string, fs disk.FS) (*shelf, error) {
	store, err := Open(Options{Dir: dir, FS: fs, JournalFileSize: 256 << 10}, Settings{CheckpointSize: 1 << 30})
	if err != nil {
		return nil, err
	}
	s := &shelf{store: store}
	if store.Recover(s) != nil {
		return nil, store.Close()
	}
	return s, nil
}

func open(t *testing.T, dir string, fs disk.FS) *shelf {
	t.Helper()
	s, err := tryOpen(dir, fs)
	must(t, err)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// crash closes a store without letting it begin anything more.
func (s *shelf) crash() {
	s.store.Abandon(errors.New("crash"))
	_ = s.store.Close()
}

func storedChunks(t *testing.T, db *chunkDB) (count int) {
	t.Helper()
	must(t, db.db.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{chunkPrefix}})
		defer it.Close()
		for it.Rewind(); it.Valid(); it.Next() {
			if it.Item().UserMeta() != morePartsFollow {
				count++
			}
		}
		return nil
	}))
	return count
}

func noise(random *rand.Rand, size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(random.Uint32())
	}
	return b
}

func TestCrashesAroundCheckpointsLoseNothingAndLeakNothing(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 1)), t.TempDir()
	s := open(t, dir, nil)
	for round := range 12 {
		for range 10 + random.IntN(40) {
			s.change(random.IntN(len(s.cells)), noise(random, random.IntN(4)*random.IntN(20_000)))
			switch random.IntN(8) {
			case 0:
				s.store.RequestCheckpoint()
			case 1:
				s.store.Work(0)
			case 2, 3:
				s.store.Commit()
			}
		}
		s.store.Flush()
		if round%4 == 3 {
			must(t, s.store.Close())
		} else {
			s.crash()
		}
		before := s
		s = open(t, dir, nil)
		s.mustEqual(t, before)
	}
	must(t, s.store.Close())

	db, err := openChunkDB(s.store.options, s.store.manifest)
	must(t, err)
	defer db.close()
	if got, want := storedChunks(t, db), len(s.cells)+2; got != want {
		t.Errorf("%d chunks are stored, want %d: the cells, the root and the list of garbage", got, want)
	}
}

func TestACheckpointIsTheStateWhenItBegan(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, nil)
	s.change(0, []byte("before"))
	s.store.Flush()
	s.store.beginCheckpoint()
	s.change(0, []byte(", never committed"))
	_ = s.store.finishCheckpoint() // what follows would show a failure
	s.crash()

	s = open(t, dir, nil)
	defer s.store.Close()
	if got := string(s.cells[0].bytes); got != "before" || s.store.Stats().JournalBytes != 0 {
		t.Errorf("recovered %q, with %d bytes from the journal", got, s.store.Stats().JournalBytes)
	}
}

func TestACheckpointWritesOnlyWhatChanged(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	defer s.store.Close()
	for i := range s.cells {
		s.change(i, make([]byte, 10_000))
	}
	must(t, s.store.Checkpoint())
	first := s.store.Stats().CheckpointBytes
	s.change(7, []byte("more"))
	must(t, s.store.Checkpoint())
	if second := s.store.Stats().CheckpointBytes - first; second < 10_000 || second > 11_000 {
		t.Errorf("the checkpoint after a change to one cell of 10,000 bytes wrote %d", second)
	}
}

func TestAChunkMayExceedBadgersLimitsAndItsSpaceComesBack(t *testing.T) {
	const valueLogSize = 64 << 20
	dir := t.TempDir()
	s := open(t, dir, nil)
	s.apply(0, bytes.Repeat(noise(rand.New(rand.NewPCG(2, 2)), 1<<20+1), 2*valueLogSize>>20+16))
	must(t, s.store.Close())
	if files, _ := os.ReadDir(filepath.Join(dir, journalName)); len(files) > 0 {
		t.Errorf("a clean stop left %d journal files", len(files))
	}
	before := s
	s = open(t, dir, nil)
	defer s.store.Close()
	s.mustEqual(t, before)

	s.change(0, nil)
	must(t, s.store.Checkpoint())
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		// The space that the files take, since those in use are sparse.
		out, _ := exec.Command("du", "-sk", dir).Output()
		var kilobytes int
		if _, err := fmt.Sscan(string(out), &kilobytes); err == nil && kilobytes<<10 < valueLogSize/2 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the directory still takes %d KB", kilobytes)
		}
	}
}

func TestAFailedWriteIsNeverCommittedNorRetried(t *testing.T) {
	dir := t.TempDir()
	fs := disktest.New(t, dir)
	s := open(t, dir, fs)
	s.change(0, []byte("kept"))
	s.store.Flush()
	fs.Intercept(func(call disktest.Call) error {
		if call.Durable {
			return disktest.ErrIO
		}
		return nil
	})
	s.change(0, []byte(", failed"))
	s.store.Flush()
	fs.Intercept(nil)
	s.change(0, []byte(", later"))
	s.store.Commit()
	if got := s.store.Committed(); got != 1 {
		t.Errorf("batch %d counts as committed", got)
	}
	if err := s.store.Close(); err == nil || !strings.Contains(err.Error(), "input/output error") {
		t.Errorf("Close: %v", err)
	}

	s = open(t, dir, nil)
	defer s.store.Close()
	// The half of it that the disk took may be all of the batch.
	if got := string(s.cells[0].bytes); got != "kept" && got != "kept, failed" {
		t.Errorf("recovered %q", got)
	}
}

func TestADirectoryThatCannotBeTrustedIsRefused(t *testing.T) {
	rewrite := func(pattern string, change func([]byte) []byte) func(string) error {
		return func(dir string) error {
			paths, err := filepath.Glob(filepath.Join(dir, pattern))
			for _, path := range paths {
				contents, readErr := os.ReadFile(path)
				err = errors.Join(err, readErr, os.WriteFile(path, change(contents), 0o600))
			}
			return err
		}
	}
	replace := func(old, with string) func([]byte) []byte {
		return func(b []byte) []byte { return bytes.Replace(b, []byte(old), []byte(with), 1) }
	}
	remove := func(name string) func(string) error {
		return func(dir string) error { return os.RemoveAll(filepath.Join(dir, name)) }
	}
	for _, test := range []struct {
		name string
		harm func(dir string) error
		want string
	}{
		{"a newer format", rewrite(manifestName, replace(`"format":2`, `"format":3`)), "has format 3"},
		{"a changed manifest", rewrite(manifestName, replace(`"run":1`, `"run":3`)), "MANIFEST: wrong checksum"},
		{"no manifest", remove(manifestName), "MANIFEST: it is missing"},
		{"no chunks", remove(chunksName), "chunks/MANIFEST: it is missing"},
		{"no journal", remove(journalName), "journal/000000000001"},
		{"a changed chunk", rewrite("chunks/*.vlog", replace("needle", "noodle")), "in 000001.vlog: wrong checksum"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir, nil)
			s.change(3, bytes.Repeat([]byte("needle"), 100))
			must(t, s.store.Checkpoint())
			s.crash()
			must(t, test.harm(dir))
			if _, err := tryOpen(dir, nil); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error with %q", err, test.want)
			}
		})
	}
}

func TestADirectoryIsOpenOnlyOnce(t *testing.T) {
	dir := t.TempDir()
	defer open(t, dir, nil).store.Close()
	if _, err := tryOpen(dir, nil); err == nil || !strings.Contains(err.Error(), "in use by another broker") {
		t.Errorf("got %v", err)
	}
}

type rubbish struct{}

func (rubbish) Drop(*Chunks) {}

// Commit comes before Work in each round, so it always finds something discarded.
func TestWritersThatKeepDiscardingCannotPutOffCheckpoints(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	defer s.store.Close()
	const size = 64 << 10
	s.store.Configure(Settings{Sync: SyncNever, CheckpointSize: size})
	for s.store.Stats().Checkpoints == 0 {
		if !s.store.Congested() {
			s.change(0, make([]byte, 1000))
			s.store.Chunks().Discard(rubbish{})
		}
		s.store.Flush()
		s.store.Commit()
		s.store.Work(0)
		must(t, s.store.Err())
		if journal := s.store.Stats().JournalBytes; journal > 10*size {
			t.Fatalf("no checkpoint after %d bytes of journal", journal)
		}
	}
}

func TestWritersWaitWhileTooMuchIsDiscarded(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	defer s.store.Close()
	for range maxDiscarded + 1 {
		s.store.Chunks().Discard(rubbish{})
	}
	if !s.store.Congested() {
		t.Error("writers may go on discarding")
	}
	if s.store.Work(0); s.store.Congested() {
		t.Error("writers still wait")
	}
}
