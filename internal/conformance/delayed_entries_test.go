package conformance

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// While DELAYED_ENTRIES wait for tomorrow, a few more come due each millisecond, and a blocked reader
// notes when it gets them. Lateness is reported, and not judged.
func TestDelayedEntriesAreNeverEarly(t *testing.T) {
	t.Parallel()
	const batch, timed, span = 1000, 2000, 1000
	waiting := brokertest.EnvInt(t, "DELAYED_ENTRIES", 10_000)
	server := startBroker(t)
	conn, random, body := server.Dial(), rand.New(rand.NewPCG(1, 0)), strings.Repeat("x", 100)
	delay := func(count int, from time.Time, within int64) {
		for ; count > 0; count -= batch {
			var commands [][]string
			for range min(count, batch) {
				due := from.UnixMilli() + random.Int64N(within)
				commands = append(commands, command("XDELAY", "s", "AT", due, "due", due, "body", body))
			}
			must(t, pipeline(conn.Client, commands, func(int, reply) {}))
		}
	}
	delay(waiting, time.Now().Add(24*time.Hour), time.Hour.Milliseconds())
	delay(timed, time.Now().Add(300*time.Millisecond), span)

	var late []time.Duration
	for last := "0"; len(late) < timed; {
		entries := conn.Do("XREAD", "BLOCK", "0", "STREAMS", "s", last).Elems[0].Elems[1].Elems
		now := time.Now()
		for _, entry := range entries {
			due := entry.Elems[1].Field("due").Int()
			if last = entry.Elems[0].Text; int64(parseStreamID(last).ms) < due || now.UnixMilli() < due {
				t.Fatalf("%s, read at %d, was due at %d", last, now.UnixMilli(), due)
			}
			late = append(late, now.Sub(time.UnixMilli(due)))
		}
	}
	slices.Sort(late)
	info := conn.Do("QINFO", "s")
	if int(info.Field("delayed").Int()) != waiting || info.Field("length").Int() != timed {
		t.Errorf("the stream ends as %s", info)
	}
	t.Logf("with %d waiting: lateness p50 %v, p99 %v, max %v; %s", waiting, late[timed/2], late[timed*99/100], late[timed-1], residentMemory(t, conn))
}

func residentMemory(t *testing.T, conn *brokertest.Conn) string {
	size, err := conn.Info("memory", "used_memory_rss_human")
	must(t, err)
	return size + " resident"
}
