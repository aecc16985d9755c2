package conformance

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.org/broker/internal/brokertest"
)

// worker does one piece of work on its own connection. It is called again and again until the server dies.
type worker func(*brokertest.Client) error

// load is the running workers of one round.
type load struct {
	t       *testing.T
	server  *brokertest.Server
	control *brokertest.Conn
	done    []*atomic.Int64 // the pieces of work that each worker has finished
	working map[string]bool // the workloads that have workers
	killed  atomic.Bool
	running sync.WaitGroup
}

func startLoad(t *testing.T, server *brokertest.Server, workloads map[string]workload) *load {
	l := &load{t: t, server: server, control: server.Dial(), working: map[string]bool{}}
	t.Cleanup(l.stop)
	for _, w := range workloads {
		w.prepare(l.control)
	}
	for name, w := range workloads {
		for _, work := range w.workers() {
			client, done := server.Dial().Client, new(atomic.Int64)
			l.done, l.working[name] = append(l.done, done), true
			l.running.Go(func() {
				defer client.Close()
				if err := l.run(work, client, done); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
	}
	return l
}

// run returns nil if it is the kill that ends the worker.
func (l *load) run(work worker, client *brokertest.Client, done *atomic.Int64) error {
	for {
		err := work(client)
		if l.killed.Load() && (brokertest.IsClosed(err) || errors.Is(err, io.ErrUnexpectedEOF)) {
			return nil
		} else if err != nil {
			return err
		}
		done.Add(1)
	}
}

// awaitProgress waits until every worker has done some more work, so that no round is empty on a slow machine.
func (l *load) awaitProgress() {
	const pieces = 5
	for _, done := range l.done {
		goal := done.Load() + pieces
		if err := brokertest.Poll(func() (bool, error) { return done.Load() >= goal || l.t.Failed(), nil }); err != nil {
			l.t.Fatalf("a worker is stuck: %v", err)
		}
	}
}

// crash kills the server under the workers.
func (l *load) crash() {
	l.stop()
	if l.t.Failed() {
		l.t.FailNow()
	}
}

func (l *load) stop() {
	if !l.killed.Swap(true) {
		defer l.running.Wait()
		l.control.Close()
		l.server.Kill()
	}
}

// call runs a command, and takes an error reply as an error.
func call(c *brokertest.Client, parts ...any) (reply, error) {
	var result reply
	err := pipeline(c, [][]string{command(parts...)}, func(_ int, r reply) { result = r })
	return result, err
}

// pipeline sends the commands at once, and hands over each reply as it arrives.
func pipeline(c *brokertest.Client, commands [][]string, answered func(i int, r reply)) error {
	if err := c.SendRaw(brokertest.Encode(commands...)); err != nil {
		return err
	}
	for i, args := range commands {
		r, err := c.Receive()
		if err != nil {
			return err
		}
		if r.Kind == brokertest.Error {
			return fmt.Errorf("%.80s: %s", brokertest.FormatCommand(args), r)
		}
		answered(i, r)
	}
	return nil
}

// progress counts a writer's numbered writes, which start at 0. Those below acked must survive,
// and those from there up to sent may.
type progress struct{ acked, sent int }

// batch returns the commands of the next few writes, and counts those as sent.
func (p *progress) batch(write func(n int) [][]string) (commands [][]string) {
	const largest = 23
	for range 1 + p.sent*7%largest {
		commands = append(commands, write(p.sent)...)
		p.sent++
	}
	return commands
}

// settle checks how many writes the restarted server has, and goes on from there.
func (p *progress) settle(recovered int) error {
	if recovered < p.acked || recovered > p.sent {
		return fmt.Errorf("recovered %d writes, but %d were acknowledged and %d sent", recovered, p.acked, p.sent)
	}
	p.acked, p.sent = recovered, recovered
	return nil
}

// payload returns the value of write n. A few are larger than a segment or a block of the journal.
func payload(n int) string {
	size := n % 50
	if n%211 == 0 {
		size = n * 7919 % 150_000
	}
	return strconv.Itoa(n) + ":" + filler(n, size)
}

// payloadNumber returns n for payload(n), and an error for anything else.
func payloadNumber(value string) (int, error) {
	prefix, _, _ := strings.Cut(value, ":")
	if n, err := strconv.Atoi(prefix); err == nil && n >= 0 && value == payload(n) {
		return n, nil
	}
	return 0, fmt.Errorf("a damaged value of %d bytes: %.60q", len(value), value)
}

func payloadNumbers(values []string) (numbers []int, err error) {
	numbers = make([]int, len(values))
	for i, value := range values {
		if numbers[i], err = payloadNumber(value); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

// checkRun checks that the values are the payloads of consecutive writes, the last of which is end-1.
func checkRun(values []string, end int) error {
	numbers, err := payloadNumbers(values)
	for i, n := range numbers {
		if want := end - len(numbers) + i; n != want {
			return fmt.Errorf("found write %d where %d belongs", n, want)
		}
	}
	return err
}
