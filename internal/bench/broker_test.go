package bench_test

import (
	"strings"
	"testing"

	"example.org/broker/internal/bench"
	"example.org/broker/internal/brokertest"
)

func TestWorkloadsUseWhatOnlyTheBrokerHasAndLeaveNothing(t *testing.T) {
	server := brokertest.Start(t)
	var output strings.Builder
	args := strings.Fields("leases delays -d 20ms --depth 8 --delayed 500 --policies 20 --addr " + server.Addr)
	if code := bench.Main(args, &output, &output); code != 0 || !strings.Contains(output.String(), "delays lateness") {
		t.Fatalf("exit code %d\n%s", code, &output)
	}
	c := server.Dial()
	c.Expect("0", "DBSIZE")
	c.Expect("[]", "POLICY", "LIST")
	c.Expect(`/cmdstat_policy\|set:calls=40,/`, "INFO", "commandstats")
	c.Expect(`/cmdstat_qack:/`, "INFO", "commandstats")
}
