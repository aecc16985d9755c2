package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/disk/disktest"
)

var start = Position{File: 1, Run: 1}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dirAt(t testing.TB, path string) (Dir, *disktest.Disk) {
	d := disktest.New(t, path)
	return Dir{FS: d, Path: path, FileSize: 4 * disk.BlockSize}, d
}

func randomBatch(random *rand.Rand) []byte {
	sizes := []int{10, sectorPayload - batchHeader, 3000, 4 * disk.BlockSize, 12 * disk.BlockSize}
	batch := make([]byte, 1+random.IntN(sizes[random.IntN(len(sizes))]))
	for i := range batch {
		batch[i] = byte(random.Uint32())
	}
	return batch
}

func readAll(dir Dir, from Position) (batches [][]byte, end Position, err error) {
	end, err = Read(dir, from, func(batch []byte) error {
		batches = append(batches, bytes.Clone(batch))
		return nil
	})
	return batches, end, err
}

// written returns a journal with these durable batches.
func written(t testing.TB, batches ...[]byte) Dir {
	t.Helper()
	dir, d := dirAt(t, disktest.TempDir(t))
	defer d.Close()
	w, err := NewWriter(dir, start.File, start)
	must(t, err)
	defer w.Close()
	for _, batch := range batches {
		must(t, w.Write(batch, true))
	}
	dir.FS = disk.Real{}
	return dir
}

func randomBatches(random *rand.Rand, count int) (batches [][]byte) {
	for range count {
		batches = append(batches, randomBatch(random))
	}
	return batches
}

func edit(t testing.TB, path string, change func([]byte)) {
	t.Helper()
	contents, err := os.ReadFile(path)
	must(t, err)
	change(contents)
	must(t, os.WriteFile(path, contents, disk.FilePerm))
}

// Each seed is one journal through many runs. Each ends at a random step of recovering, writing, syncing or
// reusing files: by a power cut, or by an error, after which the next run finds the page cache as it was.
func TestPowerCutLosesNoDurableBatchAndTearsNone(t *testing.T) {
	images := disktest.TempDir(t)
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		dir, d := dirAt(t, written(t).Path)
		var batches [][]byte // by number, from 1
		from, durable := start, 0
		for run := uint32(2); run < 12; run++ {
			got, end, err := readAll(dir, from)
			if err != nil {
				t.Fatalf("seed %d, run %d: %v", seed, run, err)
			}
			if int(end.Batch) < durable || !slices.EqualFunc(got, batches[from.Batch:end.Batch], bytes.Equal) {
				t.Fatalf("seed %d, run %d: read batches %d to %d, wrong or fewer than the %d durable", seed, run, from.Batch+1, end.Batch, durable)
			}
			batches, end.Run = batches[:end.Batch], run

			var steps atomic.Int64
			steps.Store(random.Int64N(1 + random.Int64N(300)))
			d.Intercept(func(disktest.Call) error {
				if steps.Add(-1) < 0 {
					return disktest.ErrIO
				}
				return nil
			})
			w, err := NewWriter(dir, from.File, end)
			if err == nil {
				durable = len(batches)
			}
			for err == nil {
				syncs := random.IntN(3) == 0 || seed%2 == 0
				batches = append(batches, randomBatch(random))
				if err = w.Write(batches[len(batches)-1], syncs); err == nil && random.IntN(8) == 0 {
					syncs, err = true, w.Sync()
				}
				if err == nil && syncs {
					durable = len(batches)
				}
				if err == nil && random.IntN(5) == 0 { // as a checkpoint does, synced or not
					from, durable = w.End(), len(batches)
					w.Release(from)
				}
			}
			if !errors.Is(err, disktest.ErrIO) {
				t.Fatalf("seed %d, run %d: %v", seed, run, err)
			}
			if w != nil {
				w.Close()
			}
			if random.IntN(3) > 0 {
				image := filepath.Join(images, fmt.Sprint(seed, "-", run))
				d.PowerCut(image, random)
				d.Close()
				dir, d = dirAt(t, image)
			}
		}
		d.Close()
	}
}

func TestAFailedSyncIsNotTriedAgain(t *testing.T) {
	dir, d := dirAt(t, disktest.TempDir(t))
	w, err := NewWriter(dir, start.File, start)
	must(t, err)
	defer w.Close()
	must(t, w.Write([]byte("batch"), false))
	d.Intercept(func(call disktest.Call) error {
		if call.Kind == disktest.Sync && call.Path == dir.file(1) {
			d.Intercept(nil)
			return disktest.ErrIO
		}
		return nil
	})
	for i, err := range []error{w.Sync(), w.Sync(), w.Write([]byte("more"), false), w.Write([]byte("more"), true)} {
		if !errors.Is(err, disktest.ErrIO) || w.Synced() != 0 {
			t.Errorf("call %d: %v, with batch %d synced", i, err, w.Synced())
		}
	}
}

func TestDamageIsNeverTakenForTheEndAndSalvageGetsPastIt(t *testing.T) {
	harms := map[string]func(t *testing.T, path string, random *rand.Rand){
		"a flipped bit": func(t *testing.T, path string, random *rand.Rand) {
			edit(t, path, func(b []byte) { b[random.IntN(len(b))] ^= 1 << random.IntN(8) })
		},
		"zeroed sectors": func(t *testing.T, path string, random *rand.Rand) {
			edit(t, path, func(b []byte) { clear(b[random.IntN(len(b)/sectorSize)*sectorSize:]) })
		},
		"a shortened file": func(t *testing.T, path string, random *rand.Rand) {
			must(t, os.Truncate(path, random.Int64N(4*disk.BlockSize)))
		},
		"a missing file": func(t *testing.T, path string, _ *rand.Rand) { must(t, os.Remove(path)) },
	}
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			noticed, savedAfter := 0, 0
			for seed := range uint64(100) {
				random := rand.New(rand.NewPCG(seed, 1))
				want := randomBatches(random, 6)
				dir := written(t, want...)
				path := dir.file(1 + random.Uint64N(dir.readMark().File))
				harm(t, path, random)
				got, _, err := readAll(dir, start)
				if damage, ok := errors.AsType[*disk.DamageError](err); ok && damage.Path == path {
					noticed++
				} else if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
					t.Fatalf("seed %d: harm to %s gave %d of %d batches and the error %v", seed, path, len(got), len(want), err)
				}
				savedAfter += salvageAll(t, dir, want) - len(got)
			}
			if noticed == 0 || savedAfter == 0 {
				t.Fatalf("%d harms were noticed, and %d batches saved after them", noticed, savedAfter)
			}
		})
	}
}

// salvageAll expects each batch to be either saved or reported as lost, in order.
func salvageAll(t *testing.T, dir Dir, want [][]byte) (saved int) {
	t.Helper()
	next := uint64(1)
	must(t, Salvage(dir, start, func(number uint64, batch []byte) error {
		if number != next || !bytes.Equal(batch, want[number-1]) {
			t.Fatalf("batch %d is wrong, or came in place of %d", number, next)
		}
		next, saved = next+1, saved+1
		return nil
	}, func(gap Gap) {
		if gap.First != next || gap.Cause == nil {
			t.Fatalf("%+v came in place of batch %d", gap, next)
		}
		next = gap.Last + 1
	}))
	if int(next)-1 != len(want) {
		t.Fatalf("%d of %d batches are accounted for", next-1, len(want))
	}
	return saved
}

func TestALostWriteIsToldFromATornTail(t *testing.T) {
	batch := []byte("batch")
	dir := written(t, batch, batch, batch)
	expectMissing := func(what string) {
		t.Helper()
		if _, _, err := readAll(dir, start); err == nil || !strings.Contains(err.Error(), what+" is missing") {
			t.Errorf("without %s: %v", what, err)
		}
	}
	whole, err := os.ReadFile(dir.file(1))
	must(t, err)

	edit(t, dir.file(1), func(b []byte) { clear(b[2*disk.BlockSize:]) })
	expectMissing("batch 3")

	// As after a power cut that came before the kernel wrote the mark.
	must(t, os.Remove(dir.markPath()))
	if got, _, err := readAll(dir, start); err != nil || len(got) != 2 {
		t.Errorf("with a torn tail: %d batches, %v", len(got), err)
	}
	edit(t, dir.file(1), func(b []byte) { copy(b, whole); clear(b[disk.BlockSize:][:disk.BlockSize]) })
	expectMissing("batch 2")
}

// FuzzRead overwrites a part of a journal. With reseal the checksums are made right again, so that the
// reader meets headers that lie.
func FuzzRead(f *testing.F) {
	f.Add(uint16(0), []byte{1}, false)
	f.Add(uint16(sectorHeader), bytes.Repeat([]byte{0xff}, 8), true)
	f.Add(uint16(disk.BlockSize+8), []byte{3, 0, 0}, true)
	f.Fuzz(func(t *testing.T, offset uint16, patch []byte, reseal bool) {
		want := randomBatches(rand.New(rand.NewPCG(3, 2)), 4)
		dir := written(t, want...)
		edit(t, dir.file(1), func(contents []byte) {
			copy(contents[int(offset)%len(contents):], patch)
			for at := 0; reseal && at < len(contents); at += sectorSize {
				s := sector(contents[at:][:sectorSize])
				s.seal(int64(at), s.run(), s.batch(), s.first())
			}
		})
		got, end, err := readAll(dir, start)
		if _, isDamage := errors.AsType[*disk.DamageError](err); err != nil && !isDamage {
			t.Fatalf("unexpected error %v", err)
		}
		if int(end.Batch) != len(got) || !reseal && !slices.EqualFunc(got, want[:len(got)], bytes.Equal) {
			t.Fatalf("read %d batches that are not what was written, up to %+v", len(got), end)
		}
		must(t, Salvage(dir, start, func(uint64, []byte) error { return nil }, func(Gap) {}))
	})
}

// endWatcher counts the writes to journal files that end inside a block.
type endWatcher struct {
	disk.Real
	ragged *int
}

type watchedFile struct {
	disk.File
	ragged *int
}

func (e endWatcher) Open(path string, mode disk.Mode) (disk.File, error) {
	f, err := e.Real.Open(path, mode)
	if err != nil || mode != disk.Buffered {
		return f, err
	}
	return watchedFile{f, e.ragged}, nil
}

func (f watchedFile) WriteAt(p []byte, offset int64) (int, error) {
	if (offset+int64(len(p)))%disk.BlockSize != 0 {
		*f.ragged++
	}
	return f.File.WriteAt(p, offset)
}

func TestAnUnsyncedWriteLeavesTheKernelNoBlockToRead(t *testing.T) {
	ragged := 0
	dir := Dir{FS: endWatcher{ragged: &ragged}, Path: disktest.TempDir(t), FileSize: 2 * disk.BufferSize}
	w, err := NewWriter(dir, start.File, start)
	must(t, err)
	defer w.Close()
	random := rand.New(rand.NewPCG(1, 0))
	batches := slices.Concat([][]byte{{1}, bytes.Repeat([]byte{2}, 2*disk.BufferSize)}, randomBatches(random, 50))
	var size int64
	for _, batch := range batches {
		must(t, w.Write(batch, false))
		size += Footprint(len(batch), false)
	}
	if ragged > 0 {
		t.Errorf("%d writes end inside a block", ragged)
	}
	got, end, err := readAll(dir, start)
	if must(t, err); !slices.EqualFunc(got, batches, bytes.Equal) || dir.Between(start, end) != size {
		t.Errorf("read %d of %d batches, in %d bytes instead of %d", len(got), len(batches), dir.Between(start, end), size)
	}
}
