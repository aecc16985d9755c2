package conformance

import (
	"fmt"
	"math"

	"example.org/broker/internal/brokertest"
)

func init() { workloadMakers["a stream under a policy"] = func() workload { return &policyWorkload{} } }

// policyWorkload has numbered jobs reach a stream by XDELAY and by a captured PUBLISH in turns. A worker
// acknowledges some, and leaves the others to time out until they are dead letters.
type policyWorkload struct {
	available bool // the server has policies, which Redis does not
	writes    progress
	fates     map[int]fate
}

const (
	governed     = "governed"
	governedDead = "{governed}:dead"
)

func (w *policyWorkload) prepare(c *brokertest.Conn) {
	const jobsKept = 3000
	policy := command("POLICY", "SET", governed, "CAPTURE", governed, "ACK-WAIT", 5, "BACKOFF", 2, "MAX-DELIVERIES", 2)
	if w.available = c.Do(policy...).Kind != brokertest.Error; w.available && (w.fates == nil || w.writes.acked > jobsKept) {
		c.Expect("<int>", "DEL", governed, governedDead)
		c.Expect("+OK", "XGROUP", "CREATE", governed, crashGroup, "0", "MKSTREAM")
		w.writes, w.fates = progress{}, map[int]fate{}
	}
}

func (w *policyWorkload) workers() []worker {
	if !w.available {
		return nil
	}
	return []worker{w.produce, w.consume}
}

func (w *policyWorkload) produce(c *brokertest.Client) error {
	commands := w.writes.batch(func(n int) [][]string {
		if n%2 == 0 {
			return [][]string{command("PUBLISH", governed, payload(n))}
		}
		return [][]string{command("XDELAY", governed, "DELAY", n%30, "message", payload(n))}
	})
	return pipeline(c, commands, func(int, reply) { w.writes.acked++ })
}

func (w *policyWorkload) consume(c *brokertest.Client) error {
	read, err := call(c, "XREADGROUP", "GROUP", crashGroup, "ann", "COUNT", readCount, "BLOCK", 0, "STREAMS", governed, ">")
	if err != nil {
		return err
	}
	var jobs []int
	var acks [][]string
	for _, entry := range read.Elems[0].Elems[1].Elems {
		job, err := jobOf(entry)
		switch {
		case err != nil:
			return err
		case w.fates[job] == acked:
			return fmt.Errorf("job %d is delivered after it was acknowledged", job)
		case job%3 != 0:
			w.fates[job] = ackSent
			jobs, acks = append(jobs, job), append(acks, command("XACK", governed, crashGroup, entry.Elems[0].Text))
		}
	}
	return pipeline(c, acks, func(i int, r reply) {
		if w.fates[jobs[i]] = kept; r.Int() == 1 { // or else it was too late, and the job is dead
			w.fates[jobs[i]] = acked
		}
	})
}

func jobOf(entry reply) (int, error) { return payloadNumber(entry.Elems[1].Field("message").Text) }

func (w *policyWorkload) verify(c *brokertest.Conn) error {
	if !w.available {
		return nil
	}
	if err := brokertest.Poll(func() (bool, error) { return c.Do("QINFO", governed).Field("delayed").Int() == 0, nil }); err != nil {
		return fmt.Errorf("delayed entries stay so: %w", err)
	}
	var now []reply // in one transaction, as timers go on moving entries
	if err := pipeline(c.Client, [][]string{
		command("MULTI"), command("XRANGE", governed, "-", "+"), command("XRANGE", governedDead, "-", "+"),
		command("XPENDING", governed, crashGroup, "-", "+", math.MaxInt32), command("XINFO", "GROUPS", governed), command("EXEC"),
	}, func(_ int, r reply) { now = r.Elems }); err != nil {
		return err
	}
	entries, letters, pending, delivered := now[0].Elems, now[1].Elems, now[2].Elems, now[3].Elems[0].Field("last-delivered-id").Text

	places := map[string]int{}
	for _, letter := range letters {
		places[letter.Elems[1].Field("dead:id").Text]++
	}
	for _, record := range pending {
		places[record.Elems[0].Text]++
	}
	seen := make([]bool, len(entries))
	for _, entry := range entries {
		job, err := jobOf(entry)
		if err != nil {
			return err
		}
		if job >= len(seen) || seen[job] {
			return fmt.Errorf("job %d is there twice, or follows a lost one", job)
		}
		id := entry.Elems[0].Text
		if seen[job] = true; idLess(delivered, id) {
			places[id]++
		}
		if w.fates[job] == acked || w.fates[job] == ackSent && places[id] == 0 {
			w.fates[job] = acked
			places[id]++
		}
		if places[id] != 1 {
			return fmt.Errorf("job %d is %d times unread, pending, dead or acknowledged", job, places[id])
		}
	}
	return w.writes.settle(len(entries))
}
