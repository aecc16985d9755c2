package conformance

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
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

// Every step finds the lists and streams on disk. With an odd seed a command on its own is put off,
// often more than once, and else mostly reads on the spot. One in a transaction or a script loads what it needs.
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
			counter := "cache_loads"
			if flags = append(flags, brokertest.ColdFlags...); seed%2 == 1 {
				flags, counter = append(flags, brokertest.SlowReads), "cache_misses"
			}
			broker := brokertest.Start(t, flags...)
			g := &generator{
				pair:     newPair(t, fmt.Sprint("COLD_SEEDS=", seed), 2+seed/2%2, broker, redis),
				Rand:     rand.New(rand.NewPCG(uint64(seed), 1)),
				families: weighted(chosen),
			}
			steps := brokertest.EnvInt(t, "COLD_STEPS", 600)
			for range steps {
				g.history.beginStep()
				g.checkpoint("SAVE")
				g.step()
				g.compareMessages(eventsConn)
			}
			text, err := broker.Dial().Info("stats", counter)
			if count, _ := strconv.Atoi(text); count < steps/2 {
				t.Errorf("%s is %s (%v)", counter, text, err)
			}
			g.restart("kill -9", (*brokertest.Server).Kill)
			compareState(g.pair)
		})
	}
}
