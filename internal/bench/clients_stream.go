package bench

import (
	"fmt"
	"strconv"
	"time"

	"github.com/tidwall/redcon"
)

const (
	streamField = "f"
	streamGroup = "workers"
)

// entries takes the reply to an XREAD or XREADGROUP of one stream. It goes entry
// by entry, so a reply may be larger than the read buffer.
type entries struct {
	*trial
	replyHead string
	fieldHead string
	asked     bool   // a read is unanswered, or answered in part
	left      int    // entries to come in the reply that has begun
	count     int    // entries taken since the last ask
	ids       []byte // their IDs, encoded
	lastID    []byte // the end of ids
}

func (t *trial) newEntries(stream string) entries {
	return entries{
		trial:     t,
		replyHead: array(1) + array(2, stream),
		fieldHead: upToPayload(t.size, streamField),
	}
}

// expect starts on a new reply.
func (e *entries) expect() {
	e.asked, e.count, e.ids = true, 0, e.ids[:0]
}

func (e *entries) receive(in *scanner, now time.Duration) error {
	if e.left == 0 {
		in.literal(e.replyHead)
		n := in.number('*')
		if !in.commit() {
			return nil
		}
		e.left = n
	}
	for ; e.left > 0; e.left-- {
		in.literal("*2" + crlf)
		id := in.bulk()
		in.literal(e.fieldHead)
		payload := in.body(e.size)
		if !in.commit() {
			return nil
		}
		if err := e.ledger.deliver(0, payload, now); err != nil {
			return err
		}
		e.count++
		e.ids = append(e.ids, id...)
		e.lastID = e.ids[len(e.ids)-len(id):]
	}
	e.asked = false
	return nil
}

// A worker reads entries as a member of a group, then acknowledges them in a
// round trip of its own.
type worker struct {
	entries
	read    string
	ackArgs []byte // what precedes the IDs in an XACK
	acking  bool
}

func (t *trial) addWorkers(stream string) error {
	var ackArgs []byte
	for _, arg := range []string{"XACK", stream, streamGroup} {
		ackArgs = redcon.AppendBulkString(ackArgs, arg)
	}
	return t.connect(t.consumers, func(i int) client {
		read := command("XREADGROUP", "GROUP", streamGroup, "worker-"+strconv.Itoa(i),
			"COUNT", strconv.Itoa(t.depth), "BLOCK", "0", "STREAMS", stream, ">")
		return &worker{entries: t.newEntries(stream), read: read, ackArgs: ackArgs}
	})
}

func (w *worker) request(out []byte, _ time.Duration) []byte {
	switch {
	case w.asked || w.acking:
		return out
	case w.count > 0:
		w.acking = true
		w.unanswered++
		out = redcon.AppendArray(out, 3+w.count)
		return append(append(out, w.ackArgs...), w.ids...)
	default:
		w.expect()
		return append(out, w.read...)
	}
}

func (w *worker) receive(in *scanner, now time.Duration) error {
	if !w.acking {
		return w.entries.receive(in, now)
	}
	acked := in.number(':')
	if !in.commit() {
		return nil
	}
	if acked != w.count {
		return fmt.Errorf("XACK found %d of %d delivered entries pending", acked, w.count)
	}
	w.acking, w.count = false, 0
	w.unanswered--
	return nil
}

// A reader follows a stream from its first entry, without a group.
type reader struct {
	entries
	upToID string
}

func (t *trial) addReader(stream string) error {
	args := []string{"XREAD", "COUNT", strconv.Itoa(t.depth), "BLOCK", "0", "STREAMS", stream}
	r := &reader{t.newEntries(stream), array(len(args)+1, args...)}
	r.lastID = redcon.AppendBulkString(nil, "0")
	return t.connect(1, func(int) client { return r })
}

func (r *reader) request(out []byte, _ time.Duration) []byte {
	if r.asked {
		return out
	}
	r.expect()
	return append(append(out, r.upToID...), r.lastID...)
}
