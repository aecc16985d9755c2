package bench

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// leaseTime is so long that no job comes back during a trial.
const leaseTime = "86400000"

// playLeases has workers take jobs in a way that survives them: with leases where the server has those,
// and else by moving each to a list of the worker's own.
func playLeases(ctx context.Context, t *trial) error {
	list := t.name("list")
	own := func(i int) string { return t.name("worker-" + strconv.Itoa(i)) }
	keys := []string{list}
	for i := range t.consumers {
		keys = append(keys, own(i))
	}
	t.litter = slices.Values(keys)

	leases, err := t.server.knows("QINFO", list)
	if err != nil {
		return err
	}
	err = t.connect(t.consumers, func(i int) client {
		if leases {
			return t.newLeaser(list)
		}
		return t.newMover(list, own(i))
	})
	if err != nil {
		return err
	}
	if err := t.addProducers(integerReply, "LPUSH", list); err != nil {
		return err
	}
	return t.exchange(ctx, 1)
}

// A settler takes a pipeline of jobs, one for each command. Then it settles each with a command of its
// own, and asks for the next ones in the same write.
type settler struct {
	*trial
	takes      string
	settleHead string
	// match takes a job's reply, and returns its payload and the encoded last argument that settles it.
	match func(in *scanner) (payload, handle []byte)

	toTake, toSettle int // replies that are still to come
	settles          []byte
}

func (t *trial) newLeaser(list string) client {
	head := array(1) + array(4, list)
	payloadHead := bulkHeader(t.size)
	return &settler{
		trial: t, takes: strings.Repeat(command("QLEASE", "0", leaseTime, "1", list), t.depth), settleHead: array(3, "QACK", list),
		match: func(in *scanner) (payload, receipt []byte) {
			in.literal(head)
			receipt = in.bulk()
			in.literal(payloadHead)
			payload = in.body(t.size)
			in.literal(":1" + crlf)
			return payload, receipt
		},
	}
}

// newMover's LREM looks from the end at which its job is, which is the best case for it.
func (t *trial) newMover(list, own string) client {
	head := bulkHeader(t.size)
	return &settler{
		trial: t, takes: strings.Repeat(command("BLMOVE", list, own, "RIGHT", "LEFT", "0"), t.depth), settleHead: array(4, "LREM", own, "-1"),
		match: func(in *scanner) (payload, encoded []byte) {
			from := in.at
			in.literal(head)
			payload = in.body(t.size)
			return payload, in.input[from:in.at]
		},
	}
}

func (s *settler) request(out []byte, _ time.Duration) []byte {
	if s.toTake > 0 {
		return out
	}
	if len(s.settles) > 0 {
		s.toSettle = s.depth
		s.unanswered += s.depth
	}
	out = append(append(out, s.settles...), s.takes...)
	s.toTake, s.settles = s.depth, s.settles[:0]
	return out
}

func (s *settler) receive(in *scanner, now time.Duration) error {
	for ; s.toSettle > 0; s.toSettle-- {
		settled := in.number(':')
		if !in.commit() {
			return nil
		}
		if s.unanswered--; settled != 1 {
			return fmt.Errorf("settling one job settled %d", settled)
		}
	}
	for ; ; s.toTake-- {
		payload, handle := s.match(in)
		if !in.commit() {
			return nil
		}
		if err := s.ledger.deliver(0, payload, now); err != nil {
			return err
		}
		s.settles = append(append(s.settles, s.settleHead...), handle...)
	}
}
