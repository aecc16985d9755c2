package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
)

// TestReplicas has a Redis and another broker follow the broker under the differential test's load and a
// pipelined one, through broken links. At the end a Redis loads an export.
func TestReplicas(t *testing.T) {
	t.Parallel()
	first, last := brokertest.EnvRange(t, "REPLICA_SEEDS", "1-2")
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { replicaSeed(t, seed) })
	}
}

func replicaSeed(t *testing.T, seed int) {
	flags := command("--stream-node-max-entries", []int{100, 3, 10}[seed%3], "--stream-idmp-duration", longestIdmpDuration)
	broker := brokertest.Start(t, command(flags, "--repl-backlog-size", "256mb", [][]string{nil, strained}[seed%2])...)
	// The generators need a second server that agrees.
	g := &generator{
		pair:     newPair(t, fmt.Sprint("REPLICA_SEEDS=", seed), 2, broker, brokertest.StartRedis(t, command(flags, "--appendonly", "no")...)),
		Rand:     rand.New(rand.NewPCG(uint64(seed), 2)),
		families: weighted(chosenFamilies(t)),
	}
	run := func(steps int) {
		for range steps {
			g.history.beginStep()
			g.step()
		}
	}
	const rounds = 3
	steps, admin := brokertest.EnvInt(t, "REPLICA_STEPS", 1600)/rounds, broker.Dial()
	run(steps)
	holdEveryType(admin)
	admin.Expect(`"old"`, "FUNCTION", "LOAD", "#!lua name=old\nredis.register_function('one', function() return 1 end)")

	stopFlood := flood(t, broker)
	replicas := []*brokertest.Server{startStrictReplica(t, broker, flags...), brokertest.Start(t, command(flags, replicaOf(broker))...)}
	awaitReplicas(t, broker, replicas)
	stopFlood()
	admin.Expect(`"new"`, "FUNCTION", "LOAD", "#!lua name=new\nredis.register_function('two', function() return 2 end)")
	admin.Expect(`"old"`, "FUNCTION", "LOAD", "REPLACE", "#!lua name=old\nredis.register_function('three', function() return 3 end)")
	expectSameContents(t, g.title+", after a flood", broker, replicas...)
	admin.Do(command("SELECT", plainDB+1)...) // which the generators can swap with theirs
	admin.Do(command("DEL", admin.Do("KEYS", "flood:*").Strings())...)
	for round := range rounds {
		run(steps)
		expectSameContents(t, g.title, broker, replicas...)
		if round == rounds-2 {
			admin.Expect("2", "CLIENT", "KILL", "TYPE", "replica")
		}
	}
	admin.Expect("2", "WAIT", "2", "0")
	if full := infoField(broker, "sync_full"); full != "2" {
		t.Errorf("two replicas took %s full syncs", full)
	}
	expectSameContents(t, g.title+", exported", broker, loadExport(t, broker, flags...))
}

func TestReplicasCountWhatAGroupHasReadBeyondAllThatWasAdded(t *testing.T) {
	t.Parallel()
	broker := brokertest.Start(t)
	replicas := []*brokertest.Server{startStrictReplica(t, broker), brokertest.Start(t, replicaOf(broker)...)}
	awaitReplicas(t, broker, replicas)
	c := broker.Dial()
	c.Do("XADD", "s", "1", "f", "v")
	c.Do("XADD", "s", "2", "f", "v")
	c.Do("XGROUP", "CREATE", "s", "g", "1", "ENTRIESREAD", "2")
	c.Do("XREADGROUP", "GROUP", "g", "c", "STREAMS", "s", ">")
	c.Expect(`[["name" "g" "consumers" 1 "pending" 1 "last-delivered-id" "2-0" "entries-read" 3 ...]]`, "XINFO", "GROUPS", "s")
	expectSameContents(t, "with 3 of 2 entries read", broker, replicas...)
}

func replicaOf(master *brokertest.Server) []string {
	return []string{"--replicaof", brokertest.Host, master.Port()}
}

// startStrictReplica starts a Redis that crashes if a command from its master fails.
func startStrictReplica(t *testing.T, master *brokertest.Server, flags ...string) *brokertest.Server {
	return brokertest.StartRedis(t, command(flags, "--appendonly", "no", "--propagation-error-behavior", "panic", replicaOf(master))...)
}

func loadExport(t *testing.T, broker *brokertest.Server, flags ...string) *brokertest.Server {
	dir := t.TempDir()
	if out, err := brokertest.Command(t, "export", filepath.Join(dir, "dump.rdb"), "--port", broker.Port()).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return brokertest.StartRedis(t, command(flags, "--appendonly", "no", "--dir", dir)...)
}

func awaitReplicas(t *testing.T, master *brokertest.Server, replicas []*brokertest.Server) {
	t.Helper()
	offset := infoField(master, "master_repl_offset")
	for _, replica := range replicas {
		if infoField(replica, "role") == "slave" {
			awaitReplica(t, replica, "master_link_status", isUp)
			awaitOffset(t, replica, offset)
		}
	}
}

// expectSameContents stops the broker's timers, and compares. A key can still pass its deadline between two
// readings, so a difference must last.
func expectSameContents(t *testing.T, title string, broker *brokertest.Server, copies ...*brokertest.Server) {
	t.Helper()
	admin := broker.Dial()
	defer admin.Close()
	admin.Expect("+OK", "CLIENT", "PAUSE", "600000", "WRITE")
	defer admin.Do("CLIENT", "UNPAUSE")
	awaitReplicas(t, broker, copies)
	for _, copied := range copies {
		const readings = 10
		for left := readings; ; left-- {
			want, got := contentsOf(broker), contentsOf(copied)
			if maps.Equal(want, got) {
				break
			}
			for _, key := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
				if same := commonStart(want[key], got[key]); left == 0 && want[key] != got[key] {
					from := max(same-300, 0)
					t.Fatalf("%s: %s differs (Redis: %v)\nbroker: %.600s\n  copy: %.600s", title, key, copied.IsRedis(), want[key][from:], got[key][from:])
				}
			}
		}
	}
}

func commonStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// contentsOf reads all that a copy must have exactly as the broker does, delivery times included.
func contentsOf(server *brokertest.Server) map[string]string {
	c := server.Dial()
	defer c.Close()
	libraries := c.Do("FUNCTION", "LIST", "WITHCODE").Elems
	sortReplies(libraries)
	contents := map[string]string{"the libraries": fmt.Sprint(libraries)}
	for db := range 16 {
		c.Expect("+OK", command("SELECT", db)...)
		for _, key := range c.Do("KEYS", "*").Strings() {
			var value []reply
			switch kind := c.Do("TYPE", key).Text; {
			case kind == "none", kind == "list" && c.Do("LLEN", key).Int() == 0: // its jobs are all leased or delayed
				continue
			case kind == "stream":
				value = readCopiedStream(c, key)
			default:
				value = readKey(c, kind, key)
			}
			contents[fmt.Sprintf("%q in database %d", key, db)] = fmt.Sprint(c.Do("PEXPIRETIME", key), value)
		}
	}
	return contents
}

// readCopiedStream leaves out what Redis does not replicate either: when consumers were seen, and statistics.
func readCopiedStream(c *brokertest.Conn, key string) []reply {
	info := c.Do("XINFO", "STREAM", key, "FULL", "COUNT", "0")
	value := fieldsOf(info, "length", "last-generated-id", "max-deleted-entry-id", "entries-added", "recorded-first-entry-id",
		"idmp-duration", "idmp-maxsize", "entries")
	for _, group := range info.Field("groups").Elems {
		value = append(value, fieldsOf(group, "name", "last-delivered-id", "entries-read", "pel-count", "nacked-count", "pending")...)
		for _, consumer := range group.Field("consumers").Elems {
			value = append(value, fieldsOf(consumer, "name", "pending")...)
		}
	}
	return value
}

func infoField(server *brokertest.Server, name string) string {
	conn := server.Dial()
	defer conn.Close()
	value, _ := conn.Info("default", name)
	return value
}
