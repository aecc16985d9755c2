package conformance

import (
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestBenchStartsAndMeasuresRedis(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"commands strings/GET --keys 10 --size 70KB --transport tls": "| strings/GET |",
		"commands hashes/HSET --keys 10 --transport unix --everysec": "| hashes/HSET |",
		"latency queue --rounds 1":                                   "| queue at 1.00k/s",
		"stalls hash --count 10":                                     "| hash, expiry",
		"memory pending --count 10":                                  "redis pending",
	} {
		t.Run(strings.Fields(args)[0], func(t *testing.T) {
			t.Parallel()
			cmd := brokertest.Command(t, append(strings.Fields("bench "+args+" -d 1ms --servers redis"),
				"--redis", brokertest.RedisPath(t), "--dir", t.TempDir())...)
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}
