package blob

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"example.org/broker/storage"
)

// owner is a store that holds one blob and keeps no journal, so that it recovers exactly a checkpoint.
type owner struct {
	*testing.T
	*storage.Store
	dir  string
	blob *Blob
}

func open(t *testing.T, dir string) *owner {
	store, err := storage.Open(storage.Options{Dir: dir}, storage.Settings{Sync: storage.SyncNever})
	if err != nil {
		t.Fatal(err)
	}
	o := &owner{T: t, Store: store, dir: dir, blob: &Blob{}}
	if err := store.Recover(o); err != nil {
		t.Fatal(err)
	}
	return o
}

func (o *owner) Encode(e *storage.Encoder) { o.blob.Encode(e) }

func (o *owner) Decode(d *storage.Decoder) { o.blob = Decode(d) }

func (o *owner) Replay(*storage.Decoder) error { return nil }

func (o *owner) expect(want []byte) {
	o.Helper()
	for offset := 0; offset < len(want) && o.blob.Len() == len(want); {
		piece := o.blob.Piece(offset)
		if !bytes.HasPrefix(want[offset:], piece) {
			o.Fatalf("the piece at %d is wrong", offset)
		}
		offset += len(piece)
	}
	for _, start := range []int{0, len(want) / 3} {
		if got := o.blob.Ones(start, len(want)-start); got != Ones(want[start:len(want)-start]) {
			o.Fatalf("%d bits are counted from %d on", got, start)
		}
	}
	if o.blob.Len() != len(want) {
		o.Fatalf("the blob has %d bytes, want %d", o.blob.Len(), len(want))
	}
}

func TestCheckpointHoldsTheBlobAsItWasAtTheStart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	o := open(t, t.TempDir())
	var model []byte
	write := func() {
		data := bytes.Repeat([]byte{byte(1 + random.IntN(255))}, random.IntN(1<<random.IntN(18)))
		offset := []int{len(model), len(model) + random.IntN(len(model)/4+1), random.IntN(len(model) + 1)}[random.IntN(3)]
		offset %= 2 * spanParts * PartSize
		o.blob.WriteAt(o.Chunks(), data, offset)
		model = append(model, make([]byte, max(0, offset+len(data)-len(model)))...)
		copy(model[offset:], data)
	}
	for round := range 8 {
		for range 20 {
			write()
		}
		o.RequestCheckpoint()
		o.Commit()
		if !o.Stats().Checkpointing {
			t.Fatal("no checkpoint began")
		}
		saved := bytes.Clone(model)
		for range 20 {
			write()
		}
		if round%2 == 1 {
			old := o.blob
			o.blob = old.Clone()
			old.Drop(o.Chunks())
		}
		o.expect(model)
		for o.Stats().Checkpointing && o.Err() == nil {
			o.Work(0)
		}

		o.Abandon(errors.New("a crash"))
		_ = o.Close() // it only repeats the error
		o, model = open(t, o.dir), saved
		o.expect(model)
	}
	if len(o.blob.spans) < 2 {
		t.Error("the blob never had several spans")
	}
	if err := o.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestAChangeCostsWhatItTouches(t *testing.T) {
	o := open(t, t.TempDir())
	defer o.Close()
	checkpoint := func() int64 {
		before := o.Stats().CheckpointBytes
		if err := o.Checkpoint(); err != nil {
			t.Fatal(err)
		}
		return o.Stats().CheckpointBytes - before
	}
	o.blob.WriteAt(o.Chunks(), make([]byte, 50*PartSize), 0)
	checkpoint()
	memory := o.blob.Memory()

	o.blob.WriteAt(o.Chunks(), []byte{1}, 20*PartSize)
	o.blob.WriteAt(o.Chunks(), []byte{1}, 512<<20-1)
	if written, grown := checkpoint(), o.blob.Memory()-memory; written > 3*PartSize || grown > 3*PartSize {
		t.Errorf("two bytes cost %d in the checkpoint and %d in memory", written, grown)
	}
}
