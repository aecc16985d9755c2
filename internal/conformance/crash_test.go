package conformance

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// workload loads the server with one type of data, and remembers what the server has answered.
// It lasts over all rounds, so that recovery meets data from earlier checkpoints too.
type workload interface {
	// prepare readies the server for a round, and keeps the data from growing without bound.
	prepare(*brokertest.Conn)
	// workers returns the clients of a round. Each writes only its own part of the workload's memory.
	workers() []worker
	// verify checks the restarted server. A request that was sent but not answered may have run or not;
	// verify learns which, and the next round goes on from there.
	verify(*brokertest.Conn) error
}

// workloadMakers has the workloads by name. Each further type adds its own in an init function.
var workloadMakers = map[string]func() workload{
	"queue with waiters":   func() workload { return &queueWorkload{key: "hot", backlog: 0} },
	"queue with a backlog": func() workload { return &queueWorkload{key: "deep", backlog: 10_000} },
	"strings":              func() workload { return &stringWorkload{} },
	"transactions":         func() workload { return &transactionWorkload{} },
	"stream and group":     func() workload { return &streamWorkload{} },
}

func newWorkloads() map[string]workload {
	workloads := map[string]workload{}
	for name, newWorkload := range workloadMakers {
		workloads[name] = newWorkload()
	}
	return workloads
}

func TestCrash(t *testing.T) {
	t.Parallel()
	seed := brokertest.EnvInt(t, "CRASH_SEED", 1)
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	server := brokertest.Start(t)
	modes := []string{"always", "everysec", "no"}
	if server.IsRedis() {
		modes = modes[:1] // with everysec, Redis answers before it has written
	}

	workloads, rounds := newWorkloads(), brokertest.EnvInt(t, "CRASH_ROUNDS", 6)
	for round := range rounds {
		mode, nextMode := modes[round%len(modes)], modes[(round+1)%len(modes)]
		load := startLoad(t, server, workloads)
		load.awaitProgress()
		// Some rounds leave only the journal, some finish checkpoints, and some are killed inside one.
		for range random.IntN(3) {
			time.Sleep(upTo(200 * time.Millisecond))
			load.control.Do("BGSAVE") // refused if the last one is still running, which is as good
		}
		time.Sleep(upTo([]time.Duration{3, 30, 300}[random.IntN(3)] * time.Millisecond))
		load.crash()

		flags := []string{"--appendfsync", nextMode}
		if round == rounds/2 && !server.IsRedis() {
			flags = append(flags, strained...) // they hold for the remaining rounds
		}
		server.Restart(flags...)
		if failures := verifyAll(server, workloads); len(failures) > 0 {
			t.Fatalf("CRASH_SEED=%d, round %d, appendfsync %s:\n%v", seed, round+1, mode, errors.Join(failures...))
		}
	}
}

// Without its log, Redis comes back from an old snapshot: data that is consistent, but not all that it confirmed.
func TestCrashVerifiersNoticeLostWrites(t *testing.T) {
	t.Parallel()
	server := brokertest.StartRedis(t, "--appendonly", "no")
	workloads := newWorkloads()
	load := startLoad(t, server, workloads)
	// A workload has no workers if it needs a module that this Redis lacks.
	maps.DeleteFunc(workloads, func(name string, _ workload) bool { return !load.working[name] })
	load.awaitProgress()
	load.control.Expect("+OK", "SAVE")
	load.awaitProgress()
	load.crash()

	server.Restart()
	if failures := verifyAll(server, workloads); len(failures) != len(workloads) {
		t.Errorf("only %d of %d workloads noticed:\n%v", len(failures), len(workloads), errors.Join(failures...))
	}
}

// verifyAll returns an error for each workload that finds a fault.
func verifyAll(server *brokertest.Server, workloads map[string]workload) (failures []error) {
	conn := server.Dial()
	defer conn.Close()
	for name, w := range workloads {
		if err := w.verify(conn); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	return failures
}
