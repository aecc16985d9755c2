package endtoend

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// runTool runs one of the programs that come with redis-server against the broker.
func runTool(t *testing.T, s *brokertest.Server, input, name string, args ...string) string {
	t.Helper()
	tool := exec.Command(filepath.Join(filepath.Dir(brokertest.RedisPath(t)), name), append([]string{"-p", s.Port()}, args...)...)
	tool.Stdin = strings.NewReader(input)
	output, err := tool.CombinedOutput()
	if text := string(output); err != nil || strings.Contains(text, "WARNING") || strings.Contains(text, "ERR") {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}

func TestRedisCLI(t *testing.T) {
	s := brokertest.Start(t)
	if got := runTool(t, s, "rpush q a b\nbrpop q 1\n", "redis-cli", "-3"); got != "2\nq\nb\n" {
		t.Errorf("got %q", got)
	}
	if got := runTool(t, s, "SET a 1\r\nINCR a\r\n", "redis-cli", "--pipe"); !strings.Contains(got, "errors: 0, replies: 2") {
		t.Errorf("--pipe: got %q", got)
	}
	if got := runTool(t, s, "", "redis-cli", "--scan", "--pattern", "q*"); got != "q\n" {
		t.Errorf("--scan: got %q", got)
	}
}

func TestRedisBenchmark(t *testing.T) {
	s := brokertest.Start(t)
	output := runTool(t, s, "", "redis-benchmark", "-n", "500", "-c", "10", "-P", "5", "--csv")
	for _, test := range []string{"PING_INLINE", "SET", "GET", "INCR", "LPUSH", "RPOP", "LRANGE_600", "XADD"} {
		if !strings.Contains(output, `"`+test) {
			t.Errorf("no result for %s in\n%s", test, output)
		}
	}
	c := s.Dial()
	c.Expect(`"500"`, "GET", "counter:__rand_int__")
	c.Expect("500", "XLEN", "mystream")
}
