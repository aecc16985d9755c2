package metrics

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func weighing(weights map[string]float64) (found []candidate) {
	for key, weight := range weights {
		found = append(found, candidate{subject{key: key}, weight})
	}
	return found
}

func TestAMemberKeepsItsPlaceUntilOutweighedOrLongGone(t *testing.T) {
	type weights = map[string]float64
	r, now := roster{}, time.Now()
	for i, step := range []struct {
		after time.Duration
		found weights
		limit int
		want  string
	}{
		{0, weights{"a": 10, "b": 20, "c": 5}, 2, "a b"},
		{0, weights{"a": 1, "b": 20, "c": 19}, 2, "a b"},
		{0, weights{"b": 20, "c": 19}, 2, "a b"},
		{time.Minute, weights{"b": 20, "c": 19}, 2, "b c"},
		{0, weights{"x": 1000, "y": 900}, 2, "b x"},
		{0, weights{"x": 1000, "y": 900}, 2, "x y"},
		{0, nil, 1, "x"},
		{memory + 1, weights{"idle": 0}, 2, "idle"},
		{0, weights{"idle": 0, "x": 9}, 0, ""},
	} {
		now = now.Add(step.after)
		var got []string
		for _, s := range r.choose(weighing(step.found), step.limit, now) {
			got = append(got, s.key)
		}
		if strings.Join(got, " ") != step.want {
			t.Fatalf("step %d: got %v, want %s", i, got, step.want)
		}
	}
}

func TestManyQueuesThatWobbleMakeNoNewSeries(t *testing.T) {
	random, r, now := rand.New(rand.NewPCG(1, 2)), roster{}, time.Now()
	scrape := func(more ...candidate) []subject {
		for i := range 10_000 {
			more = append(more, candidate{subject{key: fmt.Sprint(i)}, float64(random.IntN(100))})
		}
		now = now.Add(15 * time.Second)
		return r.choose(more, 100, now)
	}
	first := scrape()
	for range 40 {
		if !slices.Equal(scrape(), first) {
			t.Fatal("the choice changed")
		}
	}
	if stuck := (subject{key: "stuck"}); !slices.Contains(scrape(candidate{stuck, 500}), stuck) {
		t.Fatal("a queue that stands out was not chosen")
	}
}

func FuzzLabel(f *testing.F) {
	long := strings.Repeat("é", longestLabel)
	f.Add("\xff", `\xff`)
	f.Add("x"+long+"a", "x"+long+"b")
	f.Add(long, label(long))
	f.Fuzz(func(t *testing.T, a, b string) {
		if text := label(a); !utf8.ValidString(text) || len(text) > 5*longestLabel || (text == label(b)) != (a == b) {
			t.Fatalf("%q is %q, and %q is %q", a, text, b, label(b))
		}
	})
}
