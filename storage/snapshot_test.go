package storage

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// snapshot changes the shelf while the checkpoint runs, and returns what the snapshot must show.
func (s *shelf) snapshot(t *testing.T) (sn *Snapshot, shows *shelf) {
	t.Helper()
	shows = &shelf{}
	s.store.RequestSnapshot(func() {
		for i := range s.cells {
			shows.cells[i].bytes = bytes.Clone(s.cells[i].bytes)
		}
	}, func(done *Snapshot) { sn = done })
	for i := 0; sn == nil; i++ {
		s.store.Commit()
		s.change(i%len(s.cells), []byte("later"))
		s.store.Work(0)
		must(t, s.store.Err())
	}
	return sn, shows
}

func filledShelf(t *testing.T, seed uint64, cellSize int) *shelf {
	t.Helper()
	random, s := rand.New(rand.NewPCG(seed, 1)), open(t, t.TempDir(), nil)
	for i := range s.cells {
		s.change(i, noise(random, random.IntN(cellSize)+1))
	}
	return s
}

func TestASnapshotShowsOneMomentAndCanReplaceOtherData(t *testing.T) {
	source := filledShelf(t, 1, 400_000)
	sn, want := source.snapshot(t)
	for i := range source.cells {
		source.change(i, nil)
	}
	must(t, source.store.Checkpoint())
	must(t, source.store.Checkpoint())

	var stream bytes.Buffer
	size, err := sn.WriteTo(&stream)
	if must(t, err); size != int64(stream.Len()) {
		t.Fatalf("it counted %d of %d bytes", size, stream.Len())
	}
	must(t, source.store.Close())
	if _, err := sn.WriteTo(&bytes.Buffer{}); !IsRevoked(err) {
		t.Fatalf("a snapshot of a closed store gave %v", err)
	}
	sn.Close()

	target, staged := filledShelf(t, 2, 1000), filepath.Join(t.TempDir(), "staged")
	must(t, Receive(staged, &stream))
	must(t, target.store.Adopt(staged))
	target.mustEqual(t, want)
	target.change(3, []byte("after"))
	target.store.Flush()
	target.crash()

	reopened := open(t, target.store.options.Dir, nil)
	reopened.mustEqual(t, target)
	must(t, reopened.store.Close())
	if left, _ := filepath.Glob(filepath.Join(target.store.options.Dir, chunksName+"*")); len(left) != 1 {
		t.Fatalf("the directory has %v", left)
	}
}

func TestReceiveRefusesAStreamThatWasChanged(t *testing.T) {
	source := filledShelf(t, 3, 20)
	defer source.store.Close()
	sn, _ := source.snapshot(t)
	defer sn.Close()
	var stream bytes.Buffer
	_, err := sn.WriteTo(&stream)
	must(t, err)

	random := rand.New(rand.NewPCG(3, 3))
	for round := range 20 {
		changed, at := bytes.Clone(stream.Bytes()), 24+random.IntN(stream.Len()-24)
		if changed[at] ^= 1 << random.IntN(8); round%2 == 0 {
			changed = changed[:at]
		}
		dir := filepath.Join(t.TempDir(), "staged")
		err := Receive(dir, bytes.NewReader(changed))
		if _, missing := os.Stat(dir); !errors.Is(err, ErrBadSnapshot) || missing == nil {
			t.Fatalf("round %d, offset %d: got %v, and for the directory %v", round, at, err, missing)
		}
	}
}
