package endtoend

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// jobQueue is a list of numbered jobs, which checks that they come back whole and in order.
type jobQueue struct {
	key            string
	pushed, popped int
}

const jobSize = 1000

var padding = strings.Repeat("x", jobSize-10)

func job(n int) string { return fmt.Sprintf("%010d", n) + padding }

func (q *jobQueue) len() int { return q.pushed - q.popped }

func (q *jobQueue) pushCommand(count int) []string {
	args := []string{"RPUSH", q.key}
	for i := range count {
		args = append(args, job(q.pushed+i))
	}
	return args
}

// accepted reports whether a reply is not a refusal for want of space. Any other error fails the test.
func accepted(t *testing.T, reply brokertest.Reply) bool {
	t.Helper()
	if reply.Kind == brokertest.Error && !strings.HasPrefix(reply.Text, "NOSPACE ") {
		t.Fatalf("got %s", reply)
	}
	return reply.Kind != brokertest.Error
}

func (q *jobQueue) push(t *testing.T, c *brokertest.Conn, count int) bool {
	t.Helper()
	ok := accepted(t, c.Do(q.pushCommand(count)...))
	if ok {
		q.pushed += count
	}
	return ok
}

// fill pushes until that is refused.
func (q *jobQueue) fill(t *testing.T, c *brokertest.Conn) {
	t.Helper()
	for q.push(t, c, 200) {
		continue
	}
}

func (q *jobQueue) pop(t *testing.T, c *brokertest.Conn, count int) bool {
	t.Helper()
	return q.check(t, c.Do("LPOP", q.key, strconv.Itoa(count)), count)
}

// check takes the reply to a pop.
func (q *jobQueue) check(t *testing.T, reply brokertest.Reply, count int) bool {
	t.Helper()
	if !accepted(t, reply) {
		return false
	}
	jobs := reply.Strings()
	if want := min(count, q.len()); len(jobs) != want {
		t.Fatalf("%s gave %d jobs after job %d, not %d", q.key, len(jobs), q.popped, want)
	}
	for _, got := range jobs {
		if got != job(q.popped) {
			t.Fatalf("job %d of %s is %.20q", q.popped, q.key, got)
		}
		q.popped++
	}
	return true
}

// drain pops until so many jobs are left, and none of its pops may be refused.
func (q *jobQueue) drain(t *testing.T, c *brokertest.Conn, left int) {
	t.Helper()
	for q.len() > left {
		if !q.pop(t, c, min(200, q.len()-left)) {
			t.Fatalf("a pop was refused with %d jobs left", q.len())
		}
	}
}

// eventually fails the test with the server's figures unless the condition comes true.
func eventually(t *testing.T, c *brokertest.Conn, what string, condition func() bool) {
	t.Helper()
	if err := brokertest.Poll(func() (bool, error) { return condition(), nil }); err != nil {
		t.Fatalf("%s: %v\n%s", what, err, c.Do("INFO", "persistence").Text)
	}
}

func awaitShortage(t *testing.T, c *brokertest.Conn, want string) {
	t.Helper()
	eventually(t, c, "a shortage of "+want, func() bool {
		got, err := c.Info("persistence", "disk_shortage")
		return err == nil && got == want
	})
}
