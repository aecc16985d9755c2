package consumergroups_test

import (
	"errors"
	"testing"

	"example.org/broker/keyspace"
)

func TestABackOffThatEndsTwiceWakesABlockedReader(t *testing.T) {
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "BACKOFF", 100)
	d.fill(1)
	d.holdEntries("g", 1)
	d.do("XNACK", "s", "g", "FAIL", "IDS", 1, 1)
	read := words("XREADGROUP", "GROUP", "g", "ann", "BLOCK", 0, "STREAMS", "s", ">")
	d.Run(read) // finds out when the back-off ends
	d.pass(200)

	d.Keyspace.Now -= 150
	d.CanBlock = true
	if err := d.Try(read); !errors.Is(err, keyspace.ErrBlocked) {
		t.Fatalf("after the clock was set back the read ends with %v", err)
	}
	served := false
	var waiter keyspace.Waiter
	waiter.Retry = func() bool {
		if served = d.Try(read) == nil; served {
			waiter.Leave()
		}
		return served
	}
	waiter.Join(d.DB, &d.Wait)
	if d.pass(150); !served {
		t.Error("the reader still waits")
	}
}
