package policy

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.org/broker/internal/slot"
)

func TestTheWaitDoublesUpToItsLimit(t *testing.T) {
	for _, test := range []struct {
		policy           Policy
		deliveries, want int64
	}{
		{Policy{}, 5, 0},
		{Policy{MaxBackoff: 100}, 5, 0},
		{Policy{Backoff: 100, MaxBackoff: 500}, 0, 100},
		{Policy{Backoff: 100, MaxBackoff: 500}, 1, 100},
		{Policy{Backoff: 100, MaxBackoff: 500}, 3, 400},
		{Policy{Backoff: 100, MaxBackoff: 500}, 4, 500},
		{Policy{Backoff: 100, MaxBackoff: 50}, 1, 50},
		{Policy{Backoff: 1}, math.MaxInt64, 3_600_000},
		{Policy{Backoff: maxTime}, 70, maxTime},
	} {
		if got := test.policy.Delay(test.deliveries); got != test.want {
			t.Errorf("%+v waits %d after delivery %d, not %d", test.policy, got, test.deliveries, test.want)
		}
	}
}

func TestDefaultDeadLetterKeysAreInTheSourcesSlotAndItsOwn(t *testing.T) {
	if got := slot.Of([]byte("123456789")); got != 0x31c3 {
		t.Fatalf("the check value of the CRC is %#x", got)
	}
	for source, want := range map[string]string{"jobs": "{jobs}:dead", "{eu}jobs": "{eu}jobs:dead", "{jobs}": "{jobs}.dead", "a}b": "{20658}a}b-dead"} {
		if got := DefaultDeadLetterKey([]byte(source)); string(got) != want {
			t.Errorf("%s has %s, not %s", source, got, want)
		}
	}
	random, sources := rand.New(rand.NewPCG(1, 1)), map[string]string{}
	for range 20_000 {
		source := make([]byte, random.IntN(7))
		for i := range source {
			source[i] = "{}a:"[random.IntN(4)]
		}
		key := DefaultDeadLetterKey(source)
		if other, taken := sources[string(key)]; taken && other != string(source) {
			t.Fatalf("%q and %q share %q", source, other, key)
		}
		if sources[string(key)] = string(source); slot.Of(key) != slot.Of(source) {
			t.Fatalf("%q is not in the slot of %q", key, source)
		}
	}
}
