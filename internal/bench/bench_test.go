package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/broker/internal/exit"
)

// TestMain lets the test binary stand in for the servers that compare starts.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "--port" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	l, err := net.Listen("tcp", "127.0.0.1:"+os.Args[2])
	if err != nil {
		panic(err)
	}
	go newFake(faithful).serve(l)
	<-ctx.Done()
}

// small makes a run exactly 20 messages, however slow the machine.
const small = " --rate 1000 --duration 20ms --bytes 2000 --size 100 --keys 50"

func wantRun(t *testing.T, line string, wantCode int, wantOutput ...string) {
	t.Helper()
	var output strings.Builder
	if code := Main(strings.Fields(line), &output, &output); code != wantCode {
		t.Errorf("bench %s: exit code %d, want %d\n%s", line, code, wantCode, &output)
	}
	for _, want := range wantOutput {
		if !strings.Contains(output.String(), want) {
			t.Errorf("bench %s: no %q in\n%s", line, want, &output)
		}
	}
}

func TestEveryWorkloadPassesAndRemovesOnlyItsOwnKeys(t *testing.T) {
	for _, w := range catalogue {
		if w.delayed > 0 {
			continue // it needs the real broker
		}
		t.Run(w.title, func(t *testing.T) {
			f, addr := startFake(t, faithful)
			f.execute(nil, []string{"SET", "precious", "data"})
			wantRun(t, w.title+small+" --ping --addr "+addr, exit.OK, w.unit+"/s", "PING p50")
			f.mu.Lock()
			defer f.mu.Unlock()
			if len(f.keys) != 1 || f.keys["precious"] == nil {
				t.Errorf("%d keys are left, want only the user's", len(f.keys))
			}
			if sent := f.received - 1; sent != 20 {
				t.Errorf("sent %d messages, want 20", sent)
			}
		})
	}
}

func TestAnEarlyOrAMissingJobIsNoticed(t *testing.T) {
	l := ledger{payloads: newPayloads(labelSize), audience: 1, punctual: true}
	payload := l.issue(nil, time.Second)
	if err := l.deliver(0, payload, time.Second-1); !errors.Is(err, errEarly) {
		t.Errorf("an early job gave %v", err)
	}
	if l.owes(time.Second) || !l.owes(time.Second+1) {
		t.Error("a job is missing from just after its time, and not before")
	}
}

func TestPayloadsMayExceedTheSocketBuffers(t *testing.T) {
	_, addr := startFake(t, faithful)
	wantRun(t, "queue groups -d 1ms --size 5MB --depth 2 --producers 1 --addr "+addr, exit.OK, "p99.9")
}

func onMessage(victim int, mangle func(string) []string) fault {
	return func(n int, payload string) []string {
		if n == victim {
			return mangle(payload)
		}
		return []string{payload}
	}
}

func TestALostMessageFailsTheRun(t *testing.T) {
	workloads, err := newOptions().parse(strings.Fields("queue fanout backlog"+small), "", io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range workloads {
		_, addr := startFake(t, onMessage(20, func(string) []string { return nil }))
		play := w.play
		w.play = func(ctx context.Context, t *trial) error {
			// Its patience ends once nothing else is missing.
			t.progress = func(float64) {
				if t.allSent(t.loop.now()) && t.ledger.missing() == uint64(t.ledger.audience) {
					t.server.timeout = time.Millisecond
				}
			}
			return play(ctx, t)
		}
		if _, err := runTrial(t.Context(), w, target{addr: addr, timeout: time.Minute}, nil); !errors.Is(err, errLost) {
			t.Errorf("%s ended with %v", w.title, err)
		}
	}
}

func TestASilentServerFailsTheRun(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	wantRun(t, "fanout --timeout 10ms --addr "+l.Addr().String(), exit.Failure, "timeout")
}

func TestAFaultyServerFailsTheRun(t *testing.T) {
	flip := func(at int) fault {
		return onMessage(7, func(payload string) []string {
			damaged := []byte(payload)
			damaged[at] ^= 1
			return []string{string(damaged)}
		})
	}
	var held string
	swap := func(n int, payload string) []string {
		if n%2 == 1 {
			held = payload
			return nil
		}
		return []string{payload, held}
	}
	const delivering = "queue leases groups fanout patterns backlog backlog-stream"
	for _, c := range []struct {
		name, workloads string
		fault           fault
		flags, want     string
	}{
		{"duplicate", delivering, onMessage(1, func(p string) []string { return []string{p, p} }), " --consumers 1", "was duplicated"},
		{"damaged label", delivering + " set-get", flip(0), "", "corrupted"},
		{"damaged body", delivering + " set-get", flip(99), "", "corrupted"},
		{"truncation", "queue groups fanout", onMessage(7, func(p string) []string { return []string{p[:99]} }), "", "unexpected reply"},
		{"reordering", "backlog", swap, "", "out of order"},
	} {
		for name := range strings.FieldsSeq(c.workloads) {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				_, addr := startFake(t, c.fault)
				wantRun(t, name+small+c.flags+" --addr "+addr, exit.Failure, c.want)
			})
		}
	}
}

func TestAnInterruptedTrialRemovesItsKeys(t *testing.T) {
	f, addr := startFake(t, faithful)
	w := catalogue[0]
	w.duration, w.rate = time.Hour, 1000
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := runTrial(ctx, w, target{addr: addr, timeout: time.Minute}, func(float64) { interrupt() })
	f.mu.Lock()
	defer f.mu.Unlock()
	if !errors.Is(err, context.Canceled) || len(f.keys) != 0 {
		t.Errorf("ended with %v and %d keys, want a cancellation and none", err, len(f.keys))
	}
}

func TestCommandLineMistakesAreExplained(t *testing.T) {
	// Should a mistake get through, it meets this server and no other.
	_, addr := startFake(t, faithful)
	for line, want := range map[string]string{
		"quue":          `unknown workload "quue"`,
		"--nope":        "unknown flag",
		"--size 4":      "must be from 8",
		"--bytes 5GiBs": "not a size",
		"--depth 0":     "must be from 1",
		"--rate -1":     "must be from 1",
		"--duration 0":  "must be positive",
	} {
		wantRun(t, line+" --addr "+addr, exit.Usage, want)
	}
	wantRun(t, "compare --servers memcached", exit.Usage, `unknown server "memcached"`)
	wantRun(t, "compare --redis "+filepath.Join(t.TempDir(), "absent"), exit.Usage, "cannot run redis")
	for line, want := range map[string]string{
		"commands HGOT":                          `unknown family or command "HGOT"`,
		"commands --transport udp":               "must be one of tcp, tls, unix",
		"conditions rain":                        `unknown condition "rain"`,
		"stalls tree":                            `unknown case "tree"`,
		"restart --servers broker":               "name the workloads",
		"latency --servers broker":               "Redis sets the rate",
		"compare --servers broker --chart a.svg": "--chart needs the servers",
	} {
		wantRun(t, line, exit.Usage, want)
	}
	wantRun(t, "--help", exit.OK, "queue-single", "--addr")
	wantRun(t, "compare --help", exit.OK, "queue-single", "--rounds")
}

func TestCompareRunsEachServerAndLeavesNothingBehind(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	line := fmt.Sprintf("compare queue --rounds 2 --servers broker,redis,valkey --dir %s --redis %s --valkey %[1]s/absent", dir, self)
	wantRun(t, line+small, exit.OK, "leaving out valkey", "on redis, round 2 of 2", "Broker / synced Redis", "Server CPU")
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("left behind %v", left)
	}
}

func TestRatiosAreBetweenMedians(t *testing.T) {
	atRates := func(rates ...uint64) (rs rounds) {
		for _, rate := range rates {
			rs = append(rs, result{count: rate, elapsed: time.Second})
		}
		return rs
	}
	board := scoreboard{contenders("", "", ""), []row{{"queue", "", "jobs", map[string]rounds{
		"broker":       atRates(9e6, 1.2e6, 1e3),
		"group":        atRates(350e3),
		"redis":        atRates(300e3, 100e3, 400e3),
		"redis-memory": atRates(900e3),
		"valkey":       atRates(300e3, 500e3),
	}}}}
	want := []string{"queue, jobs/s", "1.20M", "350k", "300k", "900k", "400k", "4.00x", "3.00x", "1.17x"}
	if got := board.rates()[1]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
