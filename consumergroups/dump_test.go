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
