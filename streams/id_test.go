package streams

import (
	"fmt"
	"math"
	"testing"
)

func FuzzIDText(f *testing.F) {
	f.Add(uint64(math.MaxUint64), uint64(math.MaxUint64))
	for power := uint64(1); power < math.MaxUint64/10; power *= 10 {
		f.Add(power-1, power)
		f.Add(power*10, math.MaxUint64/power)
	}
	f.Fuzz(func(t *testing.T, ms, seq uint64) {
		id, want := ID{ms, seq}, fmt.Sprintf("%d-%d", ms, seq)
		text, bulk := new(idText).format(id)
		if string(text) != want || string(bulk) != fmt.Sprintf("$%d\r\n%s\r\n", len(want), want) {
			t.Errorf("%s is written as %q and %q", want, text, bulk)
		}
		if parsed, err := ParseID(text); parsed != id {
			t.Errorf("%s is read as %v, %v", want, parsed, err)
		}
	})
}

func TestEightDigitsInEveryLane(t *testing.T) {
	for n := range uint64(10_000) {
		id := ID{n*10_000 + 9999 - n, 0}
		if got, want := string(id.Text()), fmt.Sprint(id.Ms, "-0"); got != want {
			t.Fatalf("%s is written as %s", want, got)
		}
	}
}
