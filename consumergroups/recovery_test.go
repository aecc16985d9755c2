package consumergroups_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.org/broker/keyspace"
)

// Transcripts have too little data for a structure to span chunks, and cannot make commands meet a
// checkpoint that is under way.
func TestLargeGroupsRecoverExactly(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := openDirect(t)
			d.Settings.CacheSize = 0
			d.Reconfigure()
			h := history{direct: d, Rand: rand.New(rand.NewPCG(seed, 0))}
			h.do("XGROUP", "CREATE", "s", "g0", 0, "MKSTREAM")
			for round := range 6 {
				for range 1500 {
					h.step()
				}
				want := h.do("XINFO", "STREAM", "s", "FULL", "COUNT", 0)
				if round%3 == 2 {
					d.Restart()
				} else {
					d.Crash()
				}
				if got := h.do("XINFO", "STREAM", "s", "FULL", "COUNT", 0); got != want {
					t.Fatalf("round %d: the stream differs after recovery", round)
				}
			}
		})
	}
}

func TestRestartAndCountingLeaveTheBacklogOnDisk(t *testing.T) {
	d := openDirect(t)
	d.do("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM")
	for range 5000 {
		d.do("XADD", "s", "*", "f", payload)
	}
	d.do("XREADGROUP", "GROUP", "g", "ann", "COUNT", 4000, "STREAMS", "s", ">")
	d.Restart()
	d.do("XLEN", "s")
	d.do("XINFO", "GROUPS", "s")
	d.do("XTRIM", "s", "MAXLEN", "~", 5000)
	d.do("XTRIM", "s", "MINID", 1)
	if loaded := d.Store.Stats().CacheBytes; loaded != 0 {
		t.Errorf("%d bytes were loaded", loaded)
	}
}

func TestAWaiterThatIsTriedInVainCostsNoRecord(t *testing.T) {
	d := openDirect(t)
	d.do("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
	d.CanBlock = true
	for _, retried := range []bool{false, true} {
		d.Store.Flush()
		d.Keyspace.Now++
		d.Retried = retried
		if err := d.Try(words("XREADGROUP", "GROUP", "g", "ann", "BLOCK", 0, "STREAMS", "s", ">")); !errors.Is(err, keyspace.ErrBlocked) {
			t.Fatalf("the read ends with %v", err)
		}
		if recorded := d.Store.Latest() > d.Store.Committed(); recorded == retried {
			t.Errorf("retried is %v, and so is recorded", retried)
		}
	}
}

// history runs random commands on one stream. Its IDs are 0-1, 0-2 and so on.
type history struct {
	*direct
	*rand.Rand
	added int
}

func (h *history) step() {
	h.Keyspace.Now += h.Int64N(2)
	group, consumer := fmt.Sprint("g", h.IntN(2)), h.IntN(600)
	id := func() string { return fmt.Sprint("0-", h.IntN(h.added+1)) }
	policy := []string{"KEEPREF", "DELREF", "ACKED"}[h.IntN(3)]
	for range h.IntN(4) {
		h.added++
		h.do("XADD", "s", "0-*", "f", strings.Repeat("v", h.IntN(200)))
	}
	choices := [][]any{
		{"XREADGROUP", "GROUP", group, consumer, "COUNT", 50, "STREAMS", "s", ">"},
		{"XREADGROUP", "GROUP", group, consumer, "COUNT", 5, "STREAMS", "s", id()},
		{"XREADGROUP", "GROUP", group, consumer, "COUNT", 5, "CLAIM", 300, "STREAMS", "s", ">"},
		{"XACK", "s", group, id(), id()},
		{"XACKDEL", "s", group, policy, "IDS", 1, id()},
		{"XDELEX", "s", policy, "IDS", 1, id()},
		{"XNACK", "s", group, "SILENT", "IDS", 1, id(), "FORCE"},
		{"XCLAIM", "s", group, consumer, 0, id(), "IDLE", h.IntN(500)},
		{"XAUTOCLAIM", "s", group, consumer, 100, id(), "COUNT", 5},
		{"XTRIM", "s", "MINID", "~", fmt.Sprint("0-", h.added/8), policy},
		{"XIDMPRECORD", "s", h.IntN(5), h.IntN(500), id()},
		{"XGROUP", "DELCONSUMER", "s", group, consumer},
		{"XGROUP", "CREATE", "s", group, id()},
	}
	if h.IntN(1000) == 0 {
		h.do("XGROUP", "DESTROY", "s", "g1")
	}
	_ = h.Try(words(choices[h.IntN(len(choices))]...)) // a refusal must leave no trace either

	if h.IntN(200) == 0 {
		h.Store.RequestCheckpoint()
	}
	if h.Store.Commit(); h.IntN(20) == 0 {
		h.Store.Work(0)
	}
}
