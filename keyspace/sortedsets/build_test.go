package sortedsets_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/sortedsets"
	"example.org/broker/storage"
)

func TestBuildTakesAnyOrderAndNoticesRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	build := func(items []keyspace.Item) (keyspace.Entry, bool) {
		return sortedsets.Type.Build(new(storage.Chunks), slices.Values(items))
	}
	same := func(a, b keyspace.Item) bool { return string(a.Member) == string(b.Member) && a.Score == b.Score }
	for _, size := range []int{5, 100, 128, 2000} { // packed, a tree, at the brink of an index, and beyond
		var ascending []keyspace.Item
		for n := range size {
			ascending = append(ascending, keyspace.Item{Member: fmt.Appendf(nil, "member:%04d", n), Score: float64(n / 3)})
		}
		descending, shuffled := slices.Clone(ascending), slices.Clone(ascending)
		slices.Reverse(descending)
		random.Shuffle(size, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })

		for _, items := range [][]keyspace.Item{ascending, descending, shuffled} {
			entry, distinct := build(items)
			if !distinct || !slices.EqualFunc(slices.Collect(sortedsets.Type.Items(entry)), ascending, same) {
				t.Errorf("%d items from %s on were not built in order", size, items[0].Member)
			}
			for _, repeat := range []keyspace.Item{items[0], items[size/2], {Member: items[1].Member, Score: -1}} {
				if _, distinct := build(append(items[:size:size], repeat)); distinct {
					t.Errorf("%s came twice among %d items unnoticed", repeat.Member, size)
				}
			}
		}
	}
}
