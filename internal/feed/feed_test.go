package feed_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/feed"
)

const mb = 1 << 20

func plenty() int64 { return 1 << 40 }

func randomBytes(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(b)
	return b
}

func expectBytes(t *testing.T, r *feed.Reader, want []byte) {
	for len(want) > 0 {
		piece, err := r.Next()
		if err != nil || !bytes.HasPrefix(want, piece) {
			t.Errorf("with %d bytes left, got %d others: %v", len(want), len(piece), err)
			return
		}
		want = want[len(piece):]
	}
}

func TestReadersGetAllFromMemoryAndFromDisk(t *testing.T) {
	const start = 12345
	all, limits := randomBytes(40*mb), feed.Limits{Backlog: mb, Lag: 100 * mb}
	f := feed.New(t.TempDir(), plenty, start, limits)
	defer f.Close()
	prompt, late := f.ReaderAt(start), f.ReaderAt(start)
	var readers sync.WaitGroup
	readers.Go(func() { expectBytes(t, prompt, all) })

	random := rand.New(rand.NewPCG(1, 1))
	for written, started := 0, false; written < len(all); {
		n, _ := f.Write(all[written:min(written+random.IntN(mb/2), len(all))])
		written += n
		f.Release(int64(start+written), limits)
		if written > 30*mb && !started {
			started = true
			brokertest.Await(t, "the move to disk", func() bool {
				memory, disk := f.Usage()
				return memory <= 10*mb && disk >= 20*mb
			})
			readers.Go(func() { expectBytes(t, late, all) })
		}
	}
	readers.Wait()

	f.Release(int64(start+len(all)), limits)
	if memory, disk := f.Usage(); memory > 2*mb || disk > 0 {
		t.Errorf("with nobody behind, it keeps %d bytes in memory and %d on disk", memory, disk)
	}
	if f.ReaderAt(start) != nil {
		t.Error("a reader can begin before the backlog")
	}
	expectBytes(t, f.ReaderAt(int64(start+len(all)-mb)), all[len(all)-mb:])
}

func TestOnlyWhatIsReleasedIsRead(t *testing.T) {
	limits := feed.Limits{Backlog: mb, Lag: mb}
	f := feed.New(t.TempDir(), plenty, 0, limits)
	r := f.ReaderAt(0)
	_, _ = f.Write([]byte("committed, and not"))
	f.Release(9, limits)
	if piece, _ := r.Next(); string(piece) != "committed" {
		t.Errorf("got %q", piece)
	}
	go f.Close()
	if piece, err := r.Next(); err == nil {
		t.Errorf("got %q", piece)
	}
}

func TestAReaderMayBeOnlySoFarBehind(t *testing.T) {
	limits := feed.Limits{Backlog: 1, Lag: mb}
	f := feed.New(t.TempDir(), plenty, 0, limits)
	defer f.Close()
	r := f.ReaderAt(0)
	_, _ = f.Write(make([]byte, mb+1))
	if f.Release(mb, limits); r.Err() != nil {
		t.Fatal(r.Err())
	}
	f.Release(mb+1, limits)
	if _, err := r.Next(); !errors.Is(err, feed.ErrBehind) {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatCannotGrowEndsOnlyTheReadersThatNeedIt(t *testing.T) {
	limits := feed.Limits{Backlog: 1, Lag: 100 * mb}
	for reason, f := range map[string]*feed.Feed{
		"no such file": feed.New(filepath.Join(t.TempDir(), "missing"), plenty, 0, limits),
		"nearly full":  feed.New(t.TempDir(), func() int64 { return 1000 }, 0, limits),
	} {
		all := randomBytes(20 * mb)
		_, _ = f.Write(all)
		late, prompt := f.ReaderAt(0), f.ReaderAt(19*mb)
		brokertest.Await(t, "the end of the late reader", func() bool {
			f.Release(20*mb, limits)
			return late.Err() != nil
		})
		if memory, disk := f.Usage(); !strings.Contains(late.Err().Error(), reason) || memory > 2*mb || disk > 0 {
			t.Errorf("%v, with %d bytes in memory and %d on disk", late.Err(), memory, disk)
		}
		expectBytes(t, prompt, all[19*mb:])
		f.Close()
	}
}
