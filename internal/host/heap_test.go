package host

import (
	"math"
	"testing"
)

func TestTheLimitAlwaysLeavesRoomAboveWhatIsNeeded(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct{ wanted, needed, limit int64 }{
		{0, 800 * mb, math.MaxInt64},
		{1000 * mb, 800 * mb, 1000 * mb},
		{300 * mb, 800 * mb, 900 * mb},
		{100 * mb, 90 * mb, 122 * mb},
	} {
		if limit := softLimit(c.wanted, c.needed); limit != c.limit {
			t.Errorf("softLimit(%d, %d) = %d, want %d", c.wanted, c.needed, limit, c.limit)
		}
	}
}
