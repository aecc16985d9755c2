package strings

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// plainMatches fills in the whole table of lengths, and returns each matched pair of offsets.
func plainMatches(a, b []byte) (pairs [][2]int) {
	lengths := make([][]int, len(a)+1)
	for i := range lengths {
		lengths[i] = make([]int, len(b)+1)
		for j := 1; i > 0 && j <= len(b); j++ {
			if lengths[i][j] = max(lengths[i-1][j], lengths[i][j-1]); a[i-1] == b[j-1] {
				lengths[i][j] = lengths[i-1][j-1] + 1
			}
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch {
		case a[i-1] == b[j-1]:
			i, j = i-1, j-1
			pairs = append(pairs, [2]int{i, j})
		case lengths[i-1][j] > lengths[i][j-1]:
			i--
		default:
			j--
		}
	}
	return pairs
}

func TestAlignmentAgreesWithThePlainTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		letters := 1 + random.IntN(20)
		var texts [2][]byte
		for i := range texts {
			for range random.IntN(200) {
				texts[i] = append(texts[i], 'a'+byte(random.IntN(letters)))
			}
		}
		al := align(texts[0], texts[1], true)
		var got [][2]int
		for m := range al.matches {
			for k := m.length - 1; k >= 0; k-- {
				got = append(got, [2]int{m.a + k, m.b + k})
			}
		}
		if want := plainMatches(texts[0], texts[1]); !slices.Equal(got, want) || al.length != len(want) {
			t.Fatalf("%q: length %d and %v, want %v", texts, al.length, got, want)
		}
	}
}
