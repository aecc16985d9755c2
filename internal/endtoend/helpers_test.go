package endtoend

import (
	"strconv"
	"testing"

	"example.org/broker/internal/brokertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// info returns a number from INFO.
func info(t *testing.T, c *brokertest.Client, field string) int {
	t.Helper()
	text, err := c.Info("everything", field)
	must(t, err)
	n, err := strconv.Atoi(text)
	must(t, err)
	return n
}

// await waits until a number from INFO is at least the given one.
func await(t *testing.T, c *brokertest.Client, field string, least int) {
	t.Helper()
	if err := brokertest.Poll(func() (bool, error) { return info(t, c, field) >= least, nil }); err != nil {
		t.Fatalf("%s is %d, not %d: %v", field, info(t, c, field), least, err)
	}
}

func receive(t *testing.T, c *brokertest.Client, want string) {
	t.Helper()
	reply, err := c.Receive()
	must(t, err)
	if got := reply.String(); got != want {
		t.Fatalf("got %.200s, want %.200s", got, want)
	}
}

func expectClosed(t *testing.T, c *brokertest.Client) {
	t.Helper()
	if reply, err := c.Receive(); !brokertest.IsClosed(err) {
		t.Fatalf("got %.200s, %v; want the connection closed", reply, err)
	}
}
