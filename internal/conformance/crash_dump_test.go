package conformance

import (
	"fmt"

	"example.org/broker/internal/brokertest"
)

func init() { workloadMakers["restored streams"] = func() workload { return &restoreWorkload{} } }

// restoreWorkload adds to a stream with a group, and each time replaces another key by its dump.
type restoreWorkload struct{ writes progress }

const (
	dumpedKey   = "dump:source"
	restoredKey = "dump:restored"
	dumpedSize  = 200
)

func (w *restoreWorkload) prepare(c *brokertest.Conn) {
	c.Do("XGROUP", "CREATE", dumpedKey, "g", "0", "MKSTREAM")
}

func (w *restoreWorkload) workers() []worker { return []worker{w.write} }

func (w *restoreWorkload) write(c *brokertest.Client) error {
	var dump string
	w.writes.sent++
	err := pipeline(c, [][]string{
		command("MULTI"),
		command("XADD", dumpedKey, "MAXLEN", dumpedSize, "DELREF", "*", "n", payload(w.writes.acked)),
		command("XREADGROUP", "GROUP", "g", "c", "STREAMS", dumpedKey, ">"),
		command("EXEC"),
		command("DUMP", dumpedKey),
	}, func(_ int, r reply) { dump = r.Text })
	if err == nil {
		_, err = call(c, "RESTORE", restoredKey, 0, dump, "REPLACE")
	}
	if err == nil {
		w.writes.acked++
	}
	return err
}

func (w *restoreWorkload) verify(c *brokertest.Conn) error {
	if err := w.writes.settle(int(c.Do("XINFO", "STREAM", restoredKey).Field("entries-added").Int())); err != nil {
		return err
	}
	var values []string
	for _, entry := range c.Do("XRANGE", restoredKey, "-", "+").Elems {
		values = append(values, entry.Elems[1].Field("n").Text)
	}
	if pending := c.Do("XPENDING", restoredKey, "g").Elems[0].Int(); int(pending) != len(values) {
		return fmt.Errorf("%d of %d entries are pending", pending, len(values))
	}
	c.Expect("1", "COPY", restoredKey, dumpedKey, "REPLACE") // the source may be one entry ahead
	return checkRun(values, w.writes.acked)
}
