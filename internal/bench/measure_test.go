package bench

import (
	"errors"
	"testing"
	"time"
)

func TestALateMessageKeepsItsScheduledTime(t *testing.T) {
	s := newSchedule(workload{rate: 1000, duration: time.Second})
	if got := s.due(5, time.Minute); got != 5*time.Millisecond {
		t.Errorf("message 5 is due at %v, want 5ms", got)
	}
	if got := s.due(1000, 0); got != never {
		t.Errorf("a message past the end is due at %v", got)
	}
}

func TestEachSubscriberIsCheckedApart(t *testing.T) {
	l := ledger{payloads: newPayloads(100), audience: 2}
	var payload []byte
	for range pageSize {
		payload = l.issue(payload[:0], 0)
		for member := range 2 {
			if err := l.deliver(member, payload, 0); err != nil {
				t.Fatal(err)
			}
			if err := l.deliver(member, payload, 0); !errors.Is(err, errDuplicated) {
				t.Fatalf("a second delivery gives %v", err)
			}
		}
	}
	if l.missing() != 0 || l.pages[0] != nil {
		t.Errorf("%d deliveries are missing, or a finished page was kept", l.missing())
	}
}

func TestAReplyMayBeSplitAnywhere(t *testing.T) {
	const reply = "*12\r\n$3\r\n1-0\r\n+OK\r\n"
	for cut := range len(reply) + 1 {
		in := scanner{input: []byte(reply[:cut])}
		n, id := in.number('*'), in.bulk()
		in.literal("+OK\r\n")
		whole := in.commit()
		if in.err != nil || whole != (cut == len(reply)) || whole && (n != 12 || string(id) != "$3\r\n1-0\r\n") {
			t.Errorf("%q: got %d, %q, whole %v, error %v", reply[:cut], n, id, whole, in.err)
		}
	}
}

func TestAnErrorReplyIsQuoted(t *testing.T) {
	in := scanner{input: []byte("-OOM no room\r\n")}
	in.number(':')
	if in.commit() || in.err == nil || in.err.Error() != "the server replied: OOM no room" {
		t.Errorf("got %v", in.err)
	}
}

// BenchmarkFanout is the driver's cost for one delivery, without the kernel's.
func BenchmarkFanout(b *testing.B) {
	const subscribers, size, depth = 50, 100, 128
	t := &trial{ledger: ledger{payloads: newPayloads(size), audience: subscribers}}
	t.size = size
	l := listener{trial: t, head: upToPayload(size, "message", "bench:ABCDEFGH:news")}
	var wire []byte
	var in scanner
	b.ReportAllocs()
	for n := 0; n < b.N; n += subscribers * depth {
		wire = wire[:0]
		for range depth {
			wire = append(t.ledger.issue(append(wire, l.head...), 0), crlf...)
		}
		for l.member = range subscribers {
			in = scanner{input: wire}
			if err := l.receive(&in, time.Millisecond); err != nil {
				b.Fatal(err)
			}
		}
	}
}
