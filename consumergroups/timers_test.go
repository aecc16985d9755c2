package consumergroups_test

import (
	"strings"
	"testing"

	"example.org/broker/consumergroups"
)

// ring has the stream s do one slice of its timed work.
func (d *direct) ring() { consumergroups.Type.Ring(&d.Call, []byte("s")) }

// Each ring looks at all groups, so their number must not grow as that of the groups does.
func TestGroupsThatAreDueTogetherTakeFewRings(t *testing.T) {
	const groups, rings = 4000, 40
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "ACK-WAIT", 100, "MAX-DELIVERIES", 1)
	d.fill(1)
	for group := range groups {
		d.holdEntries(group, 1)
	}
	d.Keyspace.Now += 1000
	for ring := range rings {
		if d.ring(); ring == 0 && d.ask("XLEN", "{s}:dead").Int() > groups/4 {
			t.Error("one ring does too much")
		}
	}
	if dead := d.ask("XLEN", "{s}:dead").Int(); dead != groups {
		t.Errorf("%d groups were served", dead)
	}
}

func TestOneRingMovesFewLargeDeadLetters(t *testing.T) {
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "ACK-WAIT", 100, "MAX-DELIVERIES", 1)
	d.do("XADD", "s", 1, "f", strings.Repeat("x", 300<<10))
	for group := range 10 {
		d.holdEntries(group, 1)
	}
	d.Keyspace.Now += 1000
	d.ring()
	if dead := d.ask("XLEN", "{s}:dead").Int(); dead == 0 || dead > 2 {
		t.Errorf("one ring moved %d", dead)
	}
}
