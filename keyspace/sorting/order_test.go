package sorting

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortFirstAgreesWithAFullSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	byScore := func(a, b element) int { return cmp.Compare(a.score, b.score) }
	for length := range 60 {
		for count := range length + 1 {
			all := make([]element, length)
			for i := range all {
				all[i].score = float64(random.IntN(40))
			}
			want := slices.SortedFunc(slices.Values(all), byScore)[:count]
			if got := sortFirst(all, count, byScore); !slices.Equal(got, want) {
				t.Fatalf("the first %d of %d are %v, want %v", count, length, got, want)
			}
		}
	}
}
