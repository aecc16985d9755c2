package conformance

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestColdTranscripts(t *testing.T) {
	t.Parallel()
	for _, subject := range []string{"queue", "streams", "consumergroups"} {
		t.Run(subject, func(t *testing.T) {
			brokertest.ColdTranscripts(t, filepath.Join("..", "..", subject, "testdata"))
		})
	}
}

// Every step finds the lists and streams on disk. So a command on its own is put off, often more than
// once, and one in a transaction or a script loads what it needs.
func TestColdDifferential(t *testing.T) {
	t.Parallel()
	subjects := []string{"lists", "biglists", "streams", "groups", "keys", "dump", "sort", "waiters", "transactions", "scripts"}
	chosen := slices.DeleteFunc(slices.Clone(families), func(f *family) bool { return !slices.Contains(subjects, f.name) })
	first, last := brokertest.EnvRange(t, "COLD_SEEDS", "1-2")
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			flags := command("--notify-keyspace-events", []string{"EA", "EAnmoc"}[seed%2], "--stream-node-max-entries", 3,
				"--stream-idmp-duration", longestIdmpDuration)
			redis := brokertest.StartRedis(t, append(flags, "--appendonly", "no")...)
			broker := brokertest.Start(t, slices.Concat(flags, brokertest.ColdFlags)...)
			g := &generator{
				pair:     newPair(t, fmt.Sprint("COLD_SEEDS=", seed), 2+seed/2%2, broker, redis),
				Rand:     rand.New(rand.NewPCG(uint64(seed), 1)),
				families: weighted(chosen),
			}
			for range brokertest.EnvInt(t, "COLD_STEPS", 600) {
				g.history.beginStep()
				g.checkpoint("SAVE")
				g.step()
				g.compareMessages(eventsConn)
			}
			if misses, err := broker.Dial().Info("stats", "cache_misses"); err != nil || misses == "0" {
				t.Errorf("cache_misses is %s (%v)", misses, err)
			}
			g.restart("kill -9", (*brokertest.Server).Kill)
			compareState(g.pair)
		})
	}
}
