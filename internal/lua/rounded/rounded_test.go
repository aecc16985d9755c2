package rounded_test

import (
	"fmt"
	"strconv"
	"testing"

	"example.org/broker/internal/lua/rounded"
)

func TestPowersOfTenAreExact(t *testing.T) {
	for n := -280; n <= 300; n++ {
		want, _ := strconv.ParseFloat(fmt.Sprint("1e", n), 64)
		if got := rounded.Pow(10, float64(n)); got != want {
			t.Errorf("Pow(10, %d) = %v", n, got)
		}
		if got := rounded.Log10(want); got != float64(n) {
			t.Errorf("Log10(%v) = %v", want, got)
		}
	}
}
