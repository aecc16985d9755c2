package topk

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestLateHotNamesAreFoundAmongMany(t *testing.T) {
	var r Ranking
	var total int64
	truth, random := map[string]int64{}, rand.New(rand.NewPCG(1, 2))
	add := func(name string, weight int64) {
		r.Add([]byte(name), weight)
		truth[name] += weight
		total += weight
	}
	for i := range capacity {
		add(fmt.Sprint("early", i), 1000)
	}
	for i := range 300_000 {
		if add(fmt.Sprint("cold", i), 1+random.Int64N(20)); i%50 == 0 {
			add(fmt.Sprint("hot", random.IntN(3)), 20)
		}
	}
	for _, item := range r.Top(3) {
		if missed := truth[item.Name] - item.Weight; item.Name[:3] != "hot" || missed < 0 || missed > 2*total/capacity {
			t.Errorf("%s has %d of %d", item.Name, item.Weight, truth[item.Name])
		}
	}
	if n := len(r.Top(1 << 20)); n < 3 || n > capacity {
		t.Errorf("%d names are kept", n)
	}
}

func BenchmarkAdd(b *testing.B) {
	for _, names := range []int{100, 10_000_000} {
		b.Run(fmt.Sprint(names), func(b *testing.B) {
			var r Ranking
			name := []byte("key:")
			for i := 0; b.Loop(); i++ {
				name = strconv.AppendInt(name[:len("key:")], int64(i%names), 10)
				r.Add(name, int64(100+i*7919%97))
			}
		})
	}
}
