package consumergroups_test

import (
	"fmt"
	"testing"
)

// atRest reports whether the timers run out of work, however often their next time is skipped to.
func (d *direct) atRest() bool {
	ks := d.Keyspace
	for range 200 {
		if ks.NextExpiry() == 0 {
			return true
		}
		ks.Now = max(ks.Now, ks.NextExpiry())
		ks.ExpireSome()
	}
	return false
}

func (d *direct) consumers(group any) int { return len(d.ask("XINFO", "CONSUMERS", "s", group).Elems) }

// holdEntries gives each of so many consumers of a new group one entry of the stream s.
func (d *direct) holdEntries(group any, consumers int) {
	d.do("XGROUP", "CREATE", "s", group, 0)
	for consumer := range consumers {
		d.do("XREADGROUP", "GROUP", group, consumer, "COUNT", 1, "STREAMS", "s", ">")
	}
}

func TestIdleConsumersWithPendingEntriesNeedNoTimer(t *testing.T) {
	for _, sizes := range [][]int{{1, 1, 1}, {100, 150}, {600, 1, 300, 1, 1}} {
		t.Run(fmt.Sprint(sizes), func(t *testing.T) {
			d := openDirect(t)
			d.do("POLICY", "SET", "s", "CONSUMER-IDLE", 1000)
			d.fill(600)
			for group, size := range sizes {
				d.holdEntries(group, size)
			}
			for group, size := range sizes {
				if !d.atRest() {
					t.Fatal("the timers never come to rest")
				}
				d.do("XACK", "s", group, 1)
				if d.pass(1000); d.consumers(group) != size-1 {
					t.Errorf("group %d has %d consumers", group, d.consumers(group))
				}
			}
		})
	}
}

func TestAnIdleConsumerGoesHoweverItLosesItsLastEntry(t *testing.T) {
	for name, options := range map[string][]any{
		"time-out":  {"ACK-WAIT", 5000},
		"retention": {"MAX-AGE", 5000, "TRIM-UNACKED", "yes"},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDirect(t)
			d.do(append([]any{"POLICY", "SET", "s", "CONSUMER-IDLE", 1000}, options...)...)
			d.do("XADD", "s", "*", "f", "v")
			d.holdEntries("g", 1)
			if !d.atRest() || d.consumers("g") != 0 {
				t.Errorf("the stream ends as %s", d.ask("QINFO", "s"))
			}
		})
	}
}

func TestAnAcknowledgementDuringTheWalkOverConsumersIsNotMissed(t *testing.T) {
	const consumers = 600
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "CONSUMER-IDLE", 1000)
	d.fill(consumers)
	d.holdEntries("g", consumers)
	d.pass(0)
	d.Keyspace.Now += 2000
	d.ring() // passes the first consumer
	d.do("XACK", "s", "g", 1)
	if !d.atRest() || d.consumers("g") != consumers-1 {
		t.Errorf("the stream ends as %s", d.ask("QINFO", "s"))
	}
}
