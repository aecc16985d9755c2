package consumergroups_test

import (
	"math"
	"testing"
)

func (d *direct) restore(from, to string) { d.do("RESTORE", to, 0, d.ask("DUMP", from).Text) }

func TestAStreamWhoseCountsOverflowedCanBeRestored(t *testing.T) {
	d := openDirect(t)
	d.fill(1)
	d.Keyspace.Obey(func() { d.do("XSETID", "s", 1, "ENTRIESADDED", math.MaxInt64) })
	d.do("XGROUP", "CREATE", "s", "g", "$", "ENTRIESREAD", math.MaxInt64)
	d.do("XADD", "s", 2, "f", "v")
	d.do("XREADGROUP", "GROUP", "g", "ann", "STREAMS", "s", ">")
	d.restore("s", "t")
	if info := d.ask("XINFO", "STREAM", "t"); info.Field("entries-added").Int() != math.MaxInt64 {
		t.Errorf("the copy is %s", info)
	}
	d.expectSameAfterReplay("s", "t")
}

func TestAWidePatternDoesNotTrimRestoredDeadLetters(t *testing.T) {
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "MAX-DELIVERIES", 1)
	d.fill(2)
	d.holdEntries("g", 2)
	d.do("XNACK", "s", "g", "FAIL", "IDS", 2, 1, 2)
	d.restore("{s}:dead", "letters")

	// A client has put a copy of a letter back among the jobs.
	d.do("XADD", "jobs", 1, "f", "v")
	d.do("XADD", "jobs", 2, "f", "v", "dead:origin", "jobs", "dead:id", "1-0", "dead:group", "g", "dead:deliveries", 1)
	d.restore("jobs", "mixed")

	d.Crash()
	d.do("POLICY", "SET", "*", "MAX-AGE", 1)
	d.pass(1000)
	if letters, mixed := d.ask("XLEN", "letters").Int(), d.ask("XLEN", "mixed").Int(); letters != 2 || mixed != 0 {
		t.Errorf("%d letters and %d other entries are left", letters, mixed)
	}
}
