package journal

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/broker/storage/disk"
)

var start = Position{File: 1, Run: 1}

func dirOn(fs *memFS) Dir { return Dir{FS: fs, Path: "journal", FileSize: 4 * disk.BlockSize} }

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

// written returns a journal with some durable batches.
func written(t testing.TB, random *rand.Rand, count int) (*memFS, [][]byte) {
	t.Helper()
	fs := newMemFS()
	w, err := NewWriter(dirOn(fs), start.File, start)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	var batches [][]byte
	for range count {
		batches = append(batches, randomBatch(random))
		if err := w.Write(batches[len(batches)-1], true); err != nil {
			t.Fatal(err)
		}
	}
	return fs, batches
}

// Each seed is one journal through many runs, each ended by a power cut at a random step of writing,
// syncing or reusing files.
func TestPowerCutLosesNoDurableBatchAndTearsNone(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		fs, _ := written(t, random, 0)
		var batches [][]byte // by number, from 1
		from, durable := start, 0
		for run := uint32(2); run < 12; run++ {
			got, end, err := readAll(dirOn(fs), from)
			if err != nil {
				t.Fatalf("seed %d, run %d: %v", seed, run, err)
			}
			if int(end.Batch) < durable || !slices.EqualFunc(got, batches[from.Batch:end.Batch], bytes.Equal) {
				t.Fatalf("seed %d, run %d: read batches %d to %d, wrong or fewer than the %d durable", seed, run, from.Batch+1, end.Batch, durable)
			}
			batches, durable, end.Run = batches[:end.Batch], int(end.Batch), run

			fs.power = random.IntN(120)
			w, err := NewWriter(dirOn(fs), from.File, end)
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
			if !errors.Is(err, errPowerCut) {
				t.Fatalf("seed %d, run %d: %v", seed, run, err)
			}
			if w != nil {
				w.Close()
			}
			fs = fs.afterPowerCut(random)
		}
	}
}

func TestDamageIsNeverTakenForTheEnd(t *testing.T) {
	harms := map[string]func(fs *memFS, path string, random *rand.Rand){
		"a flipped bit": func(fs *memFS, path string, random *rand.Rand) {
			contents := fs.names[path].now
			contents[random.IntN(len(contents))] ^= 1 << random.IntN(8)
		},
		"a shortened file": func(fs *memFS, path string, random *rand.Rand) {
			fs.names[path].now = fs.names[path].now[:random.IntN(len(fs.names[path].now))]
		},
		"a missing file": func(fs *memFS, path string, _ *rand.Rand) { delete(fs.names, path) },
	}
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			noticed := 0
			for seed := range uint64(200) {
				random := rand.New(rand.NewPCG(seed, 1))
				fs, want := written(t, random, 6)
				path := dirOn(fs).file(1 + random.Uint64N(uint64(len(fs.names)-1)))
				harm(fs, path, random)
				got, _, err := readAll(dirOn(fs), start)
				if damage, ok := errors.AsType[*disk.DamageError](err); ok && damage.Path == path {
					noticed++
				} else if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
					t.Fatalf("seed %d: harm to %s gave %d of %d batches and the error %v", seed, path, len(got), len(want), err)
				}
			}
			if noticed == 0 {
				t.Fatal("no harm was done to any batch")
			}
		})
	}
}

func TestALostWriteIsToldFromATornTail(t *testing.T) {
	fs := newMemFS()
	w, err := NewWriter(dirOn(fs), start.File, start)
	for i := 0; i < 3 && err == nil; i++ {
		err = w.Write([]byte("batch"), true)
	}
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	contents := fs.names[dirOn(fs).file(1)].now

	clear(contents[disk.BlockSize:][:disk.BlockSize])
	if _, _, err := readAll(dirOn(fs), start); err == nil || !strings.Contains(err.Error(), "batch 2 is missing") {
		t.Errorf("without the middle batch: %v", err)
	}
	clear(contents[disk.BlockSize:])
	if got, _, err := readAll(dirOn(fs), start); err != nil || len(got) != 1 {
		t.Errorf("without the last two: %d batches, %v", len(got), err)
	}
}

// FuzzRead overwrites a part of a journal. With reseal the checksums are made right again, so that the
// reader meets headers that lie.
func FuzzRead(f *testing.F) {
	f.Add(uint16(0), []byte{1}, false)
	f.Add(uint16(sectorHeader), bytes.Repeat([]byte{0xff}, 8), true)
	f.Add(uint16(disk.BlockSize+8), []byte{3, 0, 0}, true)
	f.Fuzz(func(t *testing.T, offset uint16, patch []byte, reseal bool) {
		fs, want := written(t, rand.New(rand.NewPCG(3, 2)), 4)
		contents := fs.names[dirOn(fs).file(1)].now
		copy(contents[int(offset)%len(contents):], patch)
		for at := 0; reseal && at < len(contents); at += sectorSize {
			s := sector(contents[at:][:sectorSize])
			s.seal(int64(at), s.run(), s.batch(), s.first())
		}
		got, end, err := readAll(dirOn(fs), start)
		if _, isDamage := errors.AsType[*disk.DamageError](err); err != nil && !isDamage {
			t.Fatalf("unexpected error %v", err)
		}
		if int(end.Batch) != len(got) || !reseal && !slices.EqualFunc(got, want[:len(got)], bytes.Equal) {
			t.Fatalf("read %d batches that are not what was written, up to %+v", len(got), end)
		}
	})
}
