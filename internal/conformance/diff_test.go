package conformance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// family is a group of related commands.
type family struct {
	name   string
	keys   []string // few, so that commands meet
	weight int      // its share of the steps; 1 if not set

	// step sends one random command, or a few that belong together.
	step func(*generator)
	// compound marks a family whose steps run steps of the others, and so cannot be nested.
	compound bool
	// blocking returns a command that may wait for ever.
	blocking func(*generator) []string
	// normalizers, by command name, mask the parts of a reply that may rightly differ.
	normalizers map[string]normalizer
	// dumps, by the name that TYPE gives, return a command that reads all of a key.
	dumps map[string]func(key string) []string
}

var families = []*family{
	&stringFamily, &keyFamily, &expiryFamily, &listFamily, &bigListFamily,
	&transactionFamily, &pubsubFamily, &streamFamily, &groupFamily, &waiterFamily,
}

// strained are flags under which checkpoints follow one another, and segments leave memory once stored.
var strained = []string{"--cache-size", "0", "--checkpoint-size", "4kb"}

func TestDifferential(t *testing.T) {
	t.Parallel()
	first, last := brokertest.EnvRange(t, "DIFF_SEEDS", "1-6")
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			runSeed(t, seed)
		})
	}
}

func runSeed(t *testing.T, seed int) {
	// The cycles have coprime lengths, so that a range of seeds tries every combination.
	protocol := 2 + seed%2
	nodeEntries := []int{100, 3, 10}[seed%3]
	events := []string{"Eg$t", "KEA", "EA", "EAn", "EAnmoc", "Klx", "EA"}[seed%7]
	flags := command("--notify-keyspace-events", events, "--stream-node-max-entries", nodeEntries,
		"--stream-idmp-duration", longestIdmpDuration)

	redis := brokertest.StartRedis(t, append(flags, "--appendonly", "no")...)
	broker := brokertest.Start(t, flags...)
	if seed%5 < 2 && !broker.IsRedis() {
		broker.Restart(strained...)
	}
	steps, restartEvery := brokertest.EnvInt(t, "DIFF_STEPS", 2500), 600
	if broker.IsRedis() {
		restartEvery = 0
	}
	restartEvery = brokertest.EnvInt(t, "DIFF_RESTARTS", restartEvery)

	title := fmt.Sprintf("DIFF_SEEDS=%d (RESP%d, %s)", seed, protocol, brokertest.FormatCommand(flags))
	g := &generator{
		pair:     newPair(t, title, protocol, broker, redis),
		Rand:     rand.New(rand.NewPCG(uint64(seed), 0)),
		families: weighted(chosenFamilies(t)),
	}
	for range steps {
		g.history.beginStep()
		g.step()
		g.compareMessages(eventsConn)
		if restartEvery > 0 {
			disturb(g, restartEvery)
		}
	}
	compareState(g.pair)
}

func chosenFamilies(t *testing.T) []*family {
	names := os.Getenv("DIFF_FAMILIES")
	if names == "" {
		return families
	}
	var chosen []*family
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(families, func(f *family) bool { return f.name == name })
		if i < 0 {
			t.Fatalf("DIFF_FAMILIES: there is no family %q", name)
		}
		chosen = append(chosen, families[i])
	}
	return chosen
}

func weighted(chosen []*family) (repeated []*family) {
	for _, f := range chosen {
		repeated = append(repeated, slices.Repeat([]*family{f}, max(1, f.weight))...)
	}
	return repeated
}

// disturb now and then checkpoints or restarts the broker, neither of which may change what it holds.
func disturb(g *generator, restartEvery int) {
	switch g.IntN(3 * restartEvery) {
	case 0, 1:
		g.restart("kill -9", (*brokertest.Server).Kill)
		compareState(g.pair)
	case 2:
		g.restart("clean stop", (*brokertest.Server).Stop)
		compareState(g.pair)
	case 3, 4, 5, 6, 7, 8:
		g.checkpoint(g.pick("SAVE", "BGSAVE"))
	}
}

// compareState compares every key of every database.
func compareState(p *pair) {
	const databases = 16
	for db := range databases {
		p.on(inspectorConn, "SELECT", db)
		p.on(inspectorConn, "DBSIZE")
		for _, key := range p.on(inspectorConn, "KEYS", "*").Strings() {
			p.history.beginStep()
			p.on(inspectorConn, "PEXPIRETIME", key)
			p.on(inspectorConn, dumpCommand(p.on(inspectorConn, "TYPE", key).Text, key))
		}
	}
}

func dumpCommand(typeName, key string) []string {
	for _, f := range families {
		if dump := f.dumps[typeName]; dump != nil {
			return dump(key)
		}
	}
	panic("no family dumps the type " + typeName)
}
