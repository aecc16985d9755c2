package resp

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBufferHoldsWhatAPlainSliceWould(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var w Writer
		var model []byte
		write := func() {
			text := bytes.Repeat([]byte{byte('a' + random.IntN(26))}, 1+random.IntN([]int{10, 2000, 50_000}[random.IntN(3)]))
			if Shareable(text) && random.IntN(2) == 0 {
				w.Share(text)
			} else {
				w.Append(text)
			}
			model = append(model, text...)
		}
		for range 100 {
			mark, length, count := w.Mark(), len(model), random.IntN(4)
			for range count {
				write()
			}
			switch random.IntN(4) {
			case 0:
				w.Rewind(mark)
				model = model[:length]
			case 1:
				w.EndArray(mark, count)
				model = slices.Insert(model, length, fmt.Appendf(nil, "*%d\r\n", count)...)
			case 2:
				sent := bytes.Join(w.Peek(make([][]byte, 0, 4), random.IntN(len(model)+1)), nil)
				if !bytes.HasPrefix(model, sent) {
					t.Fatalf("seed %d: Peek returned other bytes", seed)
				}
				w.Discard(len(sent))
				model = model[len(sent):]
			}
			if w.Len() != len(model) {
				t.Fatalf("seed %d: Len is %d, want %d", seed, w.Len(), len(model))
			}
		}
		if !bytes.Equal(w.Drain(nil), model) || w.Len() != 0 {
			t.Fatalf("seed %d: Drain returned other bytes", seed)
		}
	}
}

func TestBufferStopsGrowingAtItsMax(t *testing.T) {
	w := Writer{Buffer: Buffer{Max: 100_000}}
	start := w.Mark()
	for range 1000 {
		w.Bulk(make([]byte, 1000))
	}
	w.EndArray(start, 1000)
	if !w.Overflowed() || w.Len() > w.Max {
		t.Errorf("overflowed: %v, with %d bytes", w.Overflowed(), w.Len())
	}
}

func TestLineEndsCannotSplitAStatusOrAnError(t *testing.T) {
	var w Writer
	w.Status("a\r\n+b")
	w.Error(ProtocolError("c\n"))
	if got, want := string(w.Drain(nil)), "+a  +b\r\n-ERR Protocol error: c \r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
