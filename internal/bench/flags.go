package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A quantity is a flag that takes a bounded number with an optional suffix.
type quantity struct {
	value       *int
	least, most int
	kind        string
	suffixes    map[string]float64
}

func counts(value *int, most int) *quantity {
	return &quantity{value, 1, most, "count", map[string]float64{"": 1, "K": 1e3, "M": 1e6}}
}

func sizes(value *int, least, most int) *quantity {
	return &quantity{value, least, most, "size", map[string]float64{"": 1, "B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}}
}

func (q *quantity) Type() string { return q.kind }

// String uses the greatest suffix that is exact.
func (q *quantity) String() string {
	best, scale := "", 1
	for suffix, n := range q.suffixes {
		if int(n) > scale && *q.value >= int(n) && *q.value%int(n) == 0 {
			best, scale = suffix, int(n)
		}
	}
	return strconv.Itoa(*q.value/scale) + best
}

func (q *quantity) Set(text string) error {
	suffix := strings.TrimLeft(text, "-.0123456789")
	n, err := strconv.ParseFloat(strings.TrimSuffix(text, suffix), 64)
	scale, known := q.suffixes[strings.ToUpper(suffix)]
	if err != nil || !known {
		return fmt.Errorf("not a %s", q.kind)
	}
	if n *= scale; n < float64(q.least) || n > float64(q.most) {
		return fmt.Errorf("must be from %d to %d", q.least, q.most)
	}
	*q.value = int(math.Round(n))
	return nil
}

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func oneOf(value *string, words ...string) *choice { return &choice{value, words} }

func (c *choice) Type() string   { return strings.Join(c.words, "|") }
func (c *choice) String() string { return *c.value }

func (c *choice) Set(text string) error {
	if !slices.Contains(c.words, text) {
		return fmt.Errorf("must be one of %s", strings.Join(c.words, ", "))
	}
	*c.value = text
	return nil
}
