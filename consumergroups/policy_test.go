package consumergroups_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/keyspace"
)

// fill adds entries with the IDs 1-0, 2-0 and so on to the stream s.
func (d *direct) fill(entries int) {
	for i := 1; i <= entries; i++ {
		if d.Run(words("XADD", "s", i, "f", payload)); i%1000 == 0 {
			d.settle()
		}
	}
}

func TestExistingKeysPickUpAPolicyInSlices(t *testing.T) {
	keys := brokertest.EnvInt(t, "POLICY_KEYS", 3000)
	for name, meanwhile := range map[string]func(*direct){
		"live":            func(*direct) {},
		"after a replay":  (*direct).Crash,
		"after a restart": (*direct).Restart,
		"while databases are swapped": func(d *direct) {
			d.Keyspace.ExpireSome()
			d.do("SWAPDB", 0, 9)
			for range keys / 1000 {
				d.Keyspace.ExpireSome()
			}
			d.do("SWAPDB", 0, 9)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDirect(t)
			for i := range keys {
				d.Run(words("XADD", fmt.Sprint(i, ":log"), 1, "f", "v"))
			}
			left := func() (entries int) {
				for i := range keys {
					entries += int(d.ask("XLEN", fmt.Sprint(i, ":log")).Int())
				}
				return entries
			}
			d.do("POLICY", "SET", "*:log", "MAX-AGE", d.Keyspace.Now+1000)
			d.pass(0)
			d.do("POLICY", "DEL", "*:log")
			if d.pass(2000); left() != keys || d.Keyspace.NextExpiry() != 0 {
				t.Fatal("a policy that was deleted still has work")
			}

			d.do("POLICY", "SET", "*:log", "MAX-AGE", 1)
			meanwhile(d)
			if d.Keyspace.ExpireSome(); left() == 0 {
				t.Error("one slice did it all")
			}
			if d.pass(0); left() != 0 {
				t.Errorf("%d streams were not trimmed", left())
			}
		})
	}
}

func TestRetentionLeavesTheBacklogOnDisk(t *testing.T) {
	const entries = 40_000
	d := openDirect(t)
	d.fill(entries)
	d.Restart()
	d.do("POLICY", "SET", "s", "MAX-BYTES", 1000*(16+1+2+1+len(payload)))
	d.pass(0)
	if loaded := int(d.Store.Stats().CacheBytes); loaded > entries*len(payload)/10 {
		t.Errorf("%d bytes were loaded", loaded)
	}
	if length := d.ask("XLEN", "s").Int(); length != 1000 {
		t.Errorf("%d entries are left", length)
	}
}

func TestWorkThatWaitsForAGroupNeedsNoTimer(t *testing.T) {
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "MAX-AGE", 1, "CONSUMER-IDLE", 1)
	d.do("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM")
	d.fill(2)
	d.do("XREADGROUP", "GROUP", "g", "ann", "COUNT", 1, "STREAMS", "s", ">")
	if d.pass(1000); d.Keyspace.NextExpiry() != 0 {
		t.Error("an alarm is set")
	}
	d.do("XACK", "s", "g", 1)
	d.pass(1000)
	if info := d.ask("QINFO", "s"); info.Field("length").Int() != 1 || info.Field("groups").Elems[0].Field("consumers").Int() != 0 {
		t.Errorf("after the acknowledgement the stream is %s", info)
	}
}

func TestManyTimeOutsGoInSlicesAndBackOff(t *testing.T) {
	pending := brokertest.EnvInt(t, "POLICY_PENDING", 5000)
	d := openDirect(t)
	d.do("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM")
	d.fill(pending)
	read := func() (entries int) {
		for {
			reply := d.ask("XREADGROUP", "GROUP", "g", "ann", "COUNT", 1000, "STREAMS", "s", ">")
			if d.settle(); reply.IsNull() {
				return entries
			}
			entries += len(reply.Elems[0].Elems[1].Elems)
		}
	}
	retrying := func() int { return int(d.ask("QINFO", "s").Field("groups").Elems[0].Field("retrying").Int()) }
	read()
	d.do("POLICY", "SET", "s", "ACK-WAIT", 1000, "BACKOFF", 100, "MAX-DELIVERIES", 3)
	for _, backoff := range []int64{100, 200} {
		if d.pass(1000); retrying() != 0 {
			t.Fatal("deliveries time out early")
		}
		// The loop looks at its clock between rings, so one ring is the most that it cannot break off.
		d.Keyspace.Now++
		if d.ring(); retrying() == 0 || retrying() > 1000 {
			t.Errorf("one ring timed out %d deliveries", retrying())
		}
		d.pass(0)
		d.Crash()
		if d.pass(backoff); read() != 0 {
			t.Fatalf("a back-off of %d ms ends early", backoff)
		}
		if d.pass(1); read() != pending {
			t.Fatalf("not all are delivered after a back-off of %d ms", backoff)
		}
	}
	if d.pass(1001); int(d.ask("XLEN", "{s}:dead").Int()) != pending {
		t.Errorf("the stream ends as %s", d.ask("QINFO", "s"))
	}
}

func TestABlockedConsumerIsNotIdle(t *testing.T) {
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "CONSUMER-IDLE", 1000)
	d.do("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM")
	for try := range 10 {
		d.CanBlock, d.Retried = true, try > 0
		if err := d.Try(words("XREADGROUP", "GROUP", "g", "ann", "BLOCK", 0, "STREAMS", "s", ">")); !errors.Is(err, keyspace.ErrBlocked) {
			t.Fatalf("the read ends with %v", err)
		}
		wait := d.Wait.RetryAt - d.Keyspace.Now
		if d.pass(wait); wait <= 0 || len(d.ask("XINFO", "CONSUMERS", "s", "g").Elems) != 1 {
			t.Fatalf("after %d ms the consumer is gone", wait)
		}
	}
}

// Each command must leave what the same removals would, one at a time.
func TestBulkRemovalsKeepThePendingListWhole(t *testing.T) {
	const entries, batch = 9000, 10
	owner := func(id int) int { return (id - 1) / batch % 3 }
	for _, test := range []struct {
		command []any
		takes   func(id int) bool
	}{
		{[]any{"XGROUP", "DELCONSUMER", "s", "g", 1}, func(id int) bool { return owner(id) == 1 && id%100 != 0 }},
		{[]any{"XTRIM", "s", "MINID", 8000, "DELREF"}, func(id int) bool { return id < 8000 }},
		{[]any{"XTRIM", "s", "MAXLEN", 0, "DELREF"}, func(int) bool { return true }},
	} {
		d := openDirect(t)
		d.do("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM")
		d.fill(entries)
		for id := 1; id <= entries; id += batch {
			d.Keyspace.Now -= int64(id % 4) // so that the orders by ID and by time differ
			d.do("XREADGROUP", "GROUP", "g", owner(id), "COUNT", batch, "STREAMS", "s", ">")
		}
		for id := 100; id <= entries; id += 100 {
			d.do("XNACK", "s", "g", "FAIL", "IDS", 1, id)
		}
		d.do("COPY", "s", "slow")
		d.do(test.command...)
		for id := 1; id <= entries; id++ {
			if test.takes(id) {
				d.do("XACK", "slow", "g", id)
			}
		}
		state := func(key string) (replies []string) {
			replies = append(replies, d.do("XPENDING", key, "g"))
			for consumer := range 3 {
				replies = append(replies, d.do("XPENDING", key, "g", "-", "+", math.MaxInt32, consumer))
			}
			if claimed := d.ask("XREADGROUP", "GROUP", "g", "ann", "CLAIM", 0, "STREAMS", key, ">"); !claimed.IsNull() {
				replies = append(replies, claimed.Elems[0].Elems[1].String())
			}
			return replies
		}
		if !slices.Equal(state("s"), state("slow")) {
			t.Errorf("%v leaves another pending list", test.command)
		}
	}
}

func TestALargeAckedTrimKeepsWhatIsPendingOrUnread(t *testing.T) {
	for _, test := range []struct {
		options []any
		through int
	}{
		{[]any{"MAXLEN", 0}, 4500},
		{[]any{"MINID", 3333}, 3332},
		{[]any{"MAXLEN", 2000}, 3002},
		{[]any{"MAXLEN", "~", 0, "LIMIT", 2000}, 2000},
	} {
		d := openDirect(t)
		d.Settings.StreamNodeMaxBytes = 0 // blocks of 100
		d.do("XGROUP", "CREATE", "s", "g", 4500, "MKSTREAM")
		d.fill(5000)
		d.do("XNACK", "s", "g", "FAIL", "IDS", 2, 7, 1500, "FORCE")
		d.do(slices.Concat([]any{"XTRIM", "s"}, test.options, []any{"ACKED"})...)
		for range 2 {
			var ids []string
			for _, entry := range d.ask("XRANGE", "s", "-", "+", "COUNT", 3).Elems {
				ids = append(ids, entry.Elems[0].Text)
			}
			if !slices.Equal(ids, []string{"7-0", "1500-0", fmt.Sprint(test.through+1, "-0")}) || int(d.ask("XLEN", "s").Int()) != 5002-test.through {
				t.Errorf("after %v the stream begins with %q", test.options, ids)
			}
			d.Crash()
		}
	}
}

func TestPoliciesDoNotActOnWhatAnotherServerDecided(t *testing.T) {
	d := openDirect(t)
	d.do("POLICY", "SET", "s", "MAX-LEN", 1)
	d.do("POLICY", "SET", "__keyevent@0__:xadd", "CAPTURE", "events")
	d.Keyspace.Obey(func() { d.fill(2) })
	if d.Keyspace.ServeWaiters(); d.ask("XLEN", "s").Int() != 2 || d.ask("EXISTS", "events").Int() != 0 {
		t.Error("the copy differs from what the other server has")
	}
}
