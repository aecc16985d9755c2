package census

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"example.org/broker/internal/inproc"
	"example.org/broker/keyspace/policy"
)

// endless is a server whose SCAN never ends.
type endless struct {
	inproc.Server
	connections atomic.Int64
	hungUp      chan struct{}
}

func (e *endless) Attach(_ context.Context, conn net.Conn, _ inproc.Caller, _ inproc.Options) (inproc.Grant, error) {
	e.connections.Add(1)
	go func() {
		for in, err := redcon.NewReader(conn), error(nil); err == nil; {
			if _, err = in.ReadCommand(); err == nil {
				_, err = io.WriteString(conn, "*2\r\n$1\r\n1\r\n*0\r\n")
			}
		}
		e.hungUp <- struct{}{}
	}()
	return inproc.Grant{}, nil
}

func TestSweepsAreSharedAndBounded(t *testing.T) {
	t.Parallel()
	server := &endless{hungUp: make(chan struct{}, 2*maxWatches)}
	c := New(server, time.Hour)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for user := range maxWatches + 1 {
		for range 3 {
			_, status, err := c.Biggest(impatient, Asker{Grant: inproc.Grant{Rights: strconv.Itoa(user)}})
			if err != nil || !status.Partial {
				t.Fatalf("got %+v, %v", status, err)
			}
		}
	}
	<-server.hungUp // the first user's

	c.mu.Lock()
	for _, w := range c.watches {
		w.expiry.Reset(0) // as if the hour were over
	}
	c.mu.Unlock()
	for range maxWatches {
		<-server.hungUp
	}
	if n := server.connections.Load(); n != maxWatches+1 {
		t.Errorf("%d users caused %d sweeps", maxWatches+1, n)
	}
}

type refusing struct{ inproc.Server }

func (refusing) Attach(context.Context, net.Conn, inproc.Caller, inproc.Options) (inproc.Grant, error) {
	return inproc.Grant{}, inproc.ErrClosed
}

func TestFailuresAreReported(t *testing.T) {
	c := New(refusing{}, time.Hour)
	for err := error(nil); !errors.Is(err, inproc.ErrClosed); {
		if _, _, err = c.Queues(t.Context(), Asker{}, "list"); err != nil && !errors.Is(err, inproc.ErrClosed) {
			t.Fatal(err)
		}
	}
}

func TestTheDeepestQueuesAreKept(t *testing.T) {
	const queues, limit = 5000, 10_000
	tally := newQueueTally("list", limit)
	for i := range queues {
		tally.keep(Queue{strconv.Itoa(i), Figures{Ready: int64(i * 7919 % queues)}}, "", 0)
	}
	result, deepest := tally.result().(Queues), 0
	for _, q := range result.Kept {
		if q.Ready >= queues-50 {
			deepest++
		}
	}
	if tally.bytes > limit || deepest != 50 || result.Count != queues || result.Totals.Ready != queues*(queues-1)/2 {
		t.Errorf("%d bytes hold %d of the deepest; %d queues have %+v", tally.bytes, deepest, result.Count, result.Totals)
	}
}

func TestSourceOfDeadLetterKey(t *testing.T) {
	for _, source := range []string{"jobs", "{eu}jobs", "{jobs}", "a}b", "", "{", "{jobs}:dead"} {
		if got, ok := sourceOf(string(policy.DefaultDeadLetterKey([]byte(source)))); got != source || !ok {
			t.Errorf("%q: got %q, %v", source, got, ok)
		}
	}
	for _, key := range []string{"dead", ":dead", "jobs:dead", "{jobs}"} {
		if got, ok := sourceOf(key); ok {
			t.Errorf("%q is taken for the dead letters of %q", key, got)
		}
	}
}
