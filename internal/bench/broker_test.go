package bench_test

import (
	"slices"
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

func TestEveryDrillFindsWorkAndHasATitleOfItsOwn(t *testing.T) {
	titles, err := bench.Rehearse(t.Context(), brokertest.Start(t).Addr, "--keys 20 --connections 2 --depth 5")
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(titles)
	if distinct := len(slices.Compact(titles)); distinct != bench.Drills() {
		t.Errorf("%d drills have %d titles", bench.Drills(), distinct)
	}
}

func TestASurveyKeepsToItsManner(t *testing.T) {
	server := brokertest.Start(t)
	c := server.Dial()
	for flags, want := range map[string]string{
		"--within multi": "cmdstat_exec:", "--within script": "cmdstat_evalsha:", "--resp3": "cmdstat_hello:", "--notify": "cmdstat_psubscribe:",
	} {
		if _, err := bench.Rehearse(t.Context(), server.Addr, "HGETALL HDEL --keys 20 "+flags); err != nil {
			t.Fatalf("%s: %v", flags, err)
		}
		c.Expect("/"+want+"/", "INFO", "commandstats")
	}
}
