package conformance

import (
	"fmt"
	"maps"
	"math"

	"example.org/broker/internal/brokertest"
)

// streamWorkload adds numbered entries to a stream, while two consumers of a group read them and
// acknowledge most.
type streamWorkload struct {
	adds      progress
	oldest    int               // the first entry that has not been trimmed
	ids       map[int]string    // the ID of each entry, where it is known
	consumers [2]groupConsumer  // what each was told in this round
	delivered string            // the group's last delivered ID when the round began
	pending   map[string]string // the consumer of each pending ID when the round began
}

type groupConsumer struct {
	name string
	fate map[string]fate // by ID, for each entry that it was given
}

type fate int

const (
	unread  fate = iota
	kept         // no XACK was sent
	ackSent      // an XACK was sent, but not answered
	acked
)

const (
	crashStream = "events"
	crashGroup  = "workers"
	readCount   = 20
)

func (w *streamWorkload) prepare(c *brokertest.Conn) {
	const entriesKept = 3000
	w.consumers = [2]groupConsumer{{"ann", map[string]fate{}}, {"bob", map[string]fate{}}}
	if w.ids == nil {
		w.ids, w.delivered = map[int]string{}, "0-0"
		c.Expect("+OK", "XGROUP", "CREATE", crashStream, crashGroup, "0", "MKSTREAM")
		return
	}
	w.oldest = max(w.oldest, w.adds.acked-entriesKept)
	maps.DeleteFunc(w.ids, func(n int, _ string) bool { return n < w.oldest })
	c.Expect("<int>", "XTRIM", crashStream, "MINID", w.ids[w.oldest], "DELREF")
	maps.DeleteFunc(w.pending, func(id string, _ string) bool { return idLess(id, w.ids[w.oldest]) })
}

func idLess(first, second string) bool {
	a, b := parseStreamID(first), parseStreamID(second)
	return a.ms < b.ms || a.ms == b.ms && a.seq < b.seq
}

func (w *streamWorkload) workers() []worker {
	return []worker{w.add, w.consumers[0].work, w.consumers[1].work}
}

func (w *streamWorkload) add(c *brokertest.Client) error {
	adds := w.adds.batch(func(n int) [][]string { return [][]string{command("XADD", crashStream, "*", "job", payload(n))} })
	return pipeline(c, adds, func(_ int, id reply) {
		w.ids[w.adds.acked] = id.Text
		w.adds.acked++
	})
}

func (gc *groupConsumer) work(c *brokertest.Client) error {
	read, err := call(c, "XREADGROUP", "GROUP", crashGroup, gc.name, "COUNT", readCount, "BLOCK", 0, "STREAMS", crashStream, ">")
	if err != nil {
		return err
	}
	var finished []string
	for _, entry := range read.Elems[0].Elems[1].Elems {
		id := entry.Elems[0].Text
		if gc.fate[id] = kept; len(gc.fate)%7 != 0 {
			gc.fate[id] = ackSent
			finished = append(finished, id)
		}
	}
	if len(finished) == 0 {
		return nil
	}
	count, err := call(c, "XACK", crashStream, crashGroup, finished)
	if err != nil {
		return err
	}
	if int(count.Int()) != len(finished) {
		return fmt.Errorf("XACK of %d pending entries answered %s", len(finished), count)
	}
	for _, id := range finished {
		gc.fate[id] = acked
	}
	return nil
}

func (w *streamWorkload) verify(c *brokertest.Conn) error {
	if err := w.verifyEntries(c); err != nil {
		return err
	}
	groups := c.Do("XINFO", "GROUPS", crashStream)
	if len(groups.Elems) != 1 {
		return fmt.Errorf("XINFO GROUPS: %s", groups)
	}
	delivered := groups.Elems[0].Field("last-delivered-id").Text
	pending := map[string]string{}
	for _, record := range c.Do(command("XPENDING", crashStream, crashGroup, "-", "+", math.MaxInt32)...).Elems {
		if record.Elems[3].Int() != 1 {
			return fmt.Errorf("an entry that was delivered once is pending as %s", record)
		}
		pending[record.Elems[0].Text] = record.Elems[1].Text
	}
	if count := groups.Elems[0].Field("pending").Int(); int(count) != len(pending) {
		return fmt.Errorf("the group counts %d pending entries but lists %d", count, len(pending))
	}
	if err := w.verifyGroup(delivered, pending); err != nil {
		return err
	}
	w.delivered, w.pending = delivered, pending
	return nil
}

func (w *streamWorkload) verifyEntries(c *brokertest.Conn) error {
	var jobs []string
	for i, entry := range c.Do("XRANGE", crashStream, "-", "+").Elems {
		n, id := w.oldest+i, entry.Elems[0].Text
		if known, ok := w.ids[n]; ok && known != id {
			return fmt.Errorf("entry %d was added as %s and came back as %s", n, known, id)
		}
		w.ids[n] = id
		jobs = append(jobs, entry.Elems[1].Field("job").Text)
	}
	end := w.oldest + len(jobs)
	if err := w.adds.settle(end); err != nil {
		return err
	}
	return checkRun(jobs, end)
}

// verifyGroup checks each entry against the group's last delivered ID and pending entries.
func (w *streamWorkload) verifyGroup(delivered string, pending map[string]string) error {
	unanswered, found := 0, 0
	for n := w.oldest; n < w.adds.acked; n++ {
		id := w.ids[n]
		holder, isPending := pending[id]
		reader, fate, err := w.readerOf(id)
		if err != nil {
			return err
		}
		var ok bool
		switch {
		case idLess(delivered, id): // still to be delivered
			ok = !isPending && idLess(w.delivered, id)
		case !idLess(w.delivered, id): // delivered in an earlier round
			ok = holder == w.pending[id] && fate == unread
		case fate == unread: // delivered, but the kill cut off the reply
			unanswered++
			ok = isPending && unanswered <= len(w.consumers)*readCount
		case isPending:
			ok = holder == reader && fate != acked
		default:
			ok = fate != kept
		}
		if !ok {
			return fmt.Errorf("entry %s is pending for %q with the group at %s; before the round it was pending for %q with the group at %s; "+
				"in the round it went to %q (acknowledged: %t)", id, holder, delivered, w.pending[id], w.delivered, reader, fate == acked)
		}
		if isPending {
			found++
		}
	}
	for _, gc := range w.consumers {
		for id := range gc.fate {
			if idLess(delivered, id) {
				return fmt.Errorf("entry %s was read, but the group is back at %s", id, delivered)
			}
		}
	}
	if found != len(pending) {
		return fmt.Errorf("%d pending entries are not in the stream", len(pending)-found)
	}
	return nil
}

// readerOf returns who was given the entry in this round, if anybody was.
func (w *streamWorkload) readerOf(id string) (reader string, f fate, err error) {
	for _, gc := range w.consumers {
		if gc.fate[id] == unread {
			continue
		}
		if f != unread {
			return "", unread, fmt.Errorf("entry %s went to both consumers", id)
		}
		reader, f = gc.name, gc.fate[id]
	}
	return reader, f, nil
}
