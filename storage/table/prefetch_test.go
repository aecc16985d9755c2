package table

import (
	"slices"
	"strconv"
	"testing"

	"example.org/broker/storage"
)

func TestExpectedYieldsEveryStepWhileTheTableChanges(t *testing.T) {
	words := make([][]byte, 3*Uncached+1)
	for i := range words {
		words[i] = strconv.AppendInt(nil, int64(i), 10)
	}
	for step := 1; step <= 2; step++ {
		var want, fromNone, fromGrowing []int
		for i := 0; i < len(words); i += step {
			want = append(want, i)
		}
		for i := range (*Table)(nil).Expected(words, step) {
			fromNone = append(fromNone, i)
		}
		growing := New(new(storage.Chunks))
		for i, key := range growing.Expected(words, step) {
			growing.Put(key, Entry{})
			fromGrowing = append(fromGrowing, i)
		}
		if !slices.Equal(fromNone, want) || !slices.Equal(fromGrowing, want) || growing.Len() != len(want) {
			t.Errorf("step %d: got %d and %d indexes and %d keys, want %d", step, len(fromNone), len(fromGrowing), growing.Len(), len(want))
		}
	}
}
