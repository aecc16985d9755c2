package glob_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/glob"
)

func TestIndexAgreesWithTryingEveryPattern(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	compose := func(parts ...string) (s string) {
		for range random.IntN(6) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	long := strings.Repeat("ab", 40)

	var index glob.Index[string]
	var patterns []string
	for range 5000 {
		pattern := compose("a", "b", "ab", long, "*", "*", "?", "[ab]", "[", `\`, `\*`)
		if len(patterns) > 200 {
			pattern = patterns[random.IntN(len(patterns))]
		}
		if i, filed := slices.BinarySearch(patterns, pattern); filed {
			index.Remove(pattern)
			patterns = slices.Delete(patterns, i, i+1)
		} else {
			index.Add(pattern, pattern)
			patterns = slices.Insert(patterns, i, pattern)
		}

		text := compose("a", "b", "ab", long, "*", `\`)
		want := slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return !glob.Match(p, text) })
		got := index.AppendMatches(nil, []byte(text))
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("%q matches %q, and the index finds %q", text, want, got)
		}
	}
}

func BenchmarkIndexOf1000(b *testing.B) {
	for _, form := range []string{"tenant.%06d.*", "*.%06d.jobs", "*.%06d.*", "tenant.*%06d.jobs"} {
		b.Run(form, func(b *testing.B) {
			var index glob.Index[int]
			var texts [][]byte
			for i := range 1000 {
				index.Add(fmt.Sprintf(form, i), i)
				texts = append(texts, fmt.Appendf(nil, "tenant.%06d.jobs", i))
			}
			var found []int
			for i := 0; b.Loop(); i++ {
				found = index.AppendMatches(found[:0], texts[i%len(texts)])
			}
		})
	}
}
