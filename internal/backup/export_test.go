package backup_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// loadInRedis starts a Redis on an RDB file, with every check on.
func loadInRedis(t *testing.T, contents []byte) *brokertest.Conn {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "dump.rdb"), contents, 0o600))
	return brokertest.StartRedis(t, "--appendonly", "no", "--sanitize-dump-payload", "yes", "--dir", dir).Dial()
}

func TestExportNamesWhatRedisHasNoFormFor(t *testing.T) {
	broker, dir := brokertest.Start(t), t.TempDir()
	holdEverything(t, broker.Dial())
	named := []string{`leased jobs: 1 ("jobs")`, "delayed jobs: 2", `"log"`, "unique tokens: 1", `policies: 1 ("jobs")`, `Bloom filters: 1 ("filter")`}
	expectRun(t, brokertest.Command(t, "export", filepath.Join(dir, "dump.rdb"), portFlag(broker)), 1, append(named, "--convert")...)
	expectRun(t, brokertest.Command(t, "export", "--dry-run", portFlag(broker)), 1, named...)
	expectEmpty(t, dir)

	c := loadInRedis(t, expectRun(t, brokertest.Command(t, "export", "-", "--convert", portFlag(broker)), 0, named...))
	expect(t, c, `LRANGE jobs 0 -1 => ["delayed" "ready" "leased"]`, `XRANGE log - + => [["1-1" ["f" "v"]] [<id> ["f" "later"]]]`,
		`XREADGROUP GROUP g bob STREAMS log > => [["log" [[<id> ["f" "later"]]]]]`, "EXISTS filter => 0", "FCALL one 0 => 1",
		"HPEXPIRETIME hash FIELDS 1 f => [7258118400000]", "PEXPIRETIME string => 7258118400000", "SELECT 5 => +OK", `GET other => "db"`)

	withFilters, imported := writeTemp(t, succeeds(t, "export", "-", "--convert", "--bloom", portFlag(broker))), t.TempDir()
	succeeds(t, "import", withFilters, "--dir", imported)
	expect(t, brokertest.Start(t, "--dir", imported).Dial(), "BF.EXISTS filter a => 1")
}

func TestConvertedJobsKeepTheirOrder(t *testing.T) {
	const jobs = 300
	broker := brokertest.Start(t)
	c, padding := broker.Dial(), strings.Repeat(".", 10_000)
	job := func(n int) string { return fmt.Sprint(n, padding) }
	run(t, c, "MULTI")
	for n := range jobs {
		later := fmt.Sprint(7258118400000 + n)
		run(t, c, "LPUSH jobs "+job(n), "QPUSH jobs "+job(jobs+n)+" AT "+later, "XDELAY log AT "+later+" n "+job(n))
	}
	run(t, c, "QLEASE 0 5000000000000 1 jobs COUNT 200", "EXEC")

	redis := loadInRedis(t, succeeds(t, "export", "-", "--convert", portFlag(broker)))
	popped, entries := redis.Do("RPOP", "jobs", "1000").Strings(), redis.Do("XRANGE", "log", "-", "+").Elems
	if len(popped) != 2*jobs || len(entries) != jobs {
		t.Fatalf("Redis has %d jobs and %d entries", len(popped), len(entries))
	}
	for n, got := range popped {
		if got != job(n) || n < jobs && entries[n].Elems[1].Elems[1].Text != job(n) {
			t.Fatalf("job or entry %d is out of place", n)
		}
	}
}

func TestExportChoosesTheOldestVersion(t *testing.T) {
	broker := brokertest.Start(t)
	c := broker.Dial()
	for _, step := range []struct{ header, commands string }{
		{"REDIS0009", "SET a 1;ZADD z 1 a;HSET h a 1 b 2"},
		{"REDIS0010", "XADD s 1-1 f v;XGROUP CREATE s g 0"},
		{"REDIS0011", "XGROUP CREATECONSUMER s g released"},
		{"REDIS0012", "HPEXPIREAT h 7258118400000 FIELDS 1 a"},
		{"REDIS0013", "XADD s IDMP producer one * f v"},
		{"REDIS0014", "XREADGROUP GROUP g ann COUNT 1 STREAMS s >;XNACK s g FAIL IDS 1 1-1"},
	} {
		run(t, c, strings.Split(step.commands, ";")...)
		file := succeeds(t, "export", "-", portFlag(broker))
		if !bytes.HasPrefix(file, []byte(step.header)) {
			t.Errorf("after %s the file begins with %.9q", step.commands, file)
		}
		expect(t, loadInRedis(t, file), "DBSIZE => "+c.Do("DBSIZE").Text)
	}

	lost := []string{"hashes whose fields expire", "idempotent IDs", "released by XNACK"}
	expectRun(t, brokertest.Command(t, "export", "-", "--for", "redis-7.0", portFlag(broker)), 1, lost...)
	old := expectRun(t, brokertest.Command(t, "export", "-", "--for", "redis-7.0", "--convert", portFlag(broker)), 0, append(lost, "REDIS0010")...)
	expect(t, loadInRedis(t, old), "HTTL h FIELDS 1 a => [-1]", `XPENDING s g => [1 "1-1" "1-1" [["released+" "1"]]]`, "XLEN s => 2")

	valkey := expectRun(t, brokertest.Command(t, "export", "-", "--for", "valkey-9", "--convert", portFlag(broker)), 0, "VALKEY080")
	imported := t.TempDir()
	succeeds(t, "import", writeTemp(t, valkey), "--dir", imported)
	expect(t, brokertest.Start(t, "--dir", imported).Dial(), "HPEXPIRETIME h FIELDS 2 a b => [7258118400000 -1]")
}

func TestLongAndSparseStringsAreExportedWhole(t *testing.T) {
	broker := brokertest.Start(t)
	c := broker.Dial()
	run(t, c, "SETRANGE sparse 70000 a", "SETRANGE sparse 34000000 b", "SETBIT sparse 280000001 1", "SETRANGE short 200000 c")
	broker.Stop()
	redis := loadInRedis(t, succeeds(t, "export", "-", "--dir", broker.Dir))
	broker.Restart()
	for _, key := range []string{"sparse", "short"} {
		expect(t, redis, "DIGEST "+key+" => "+broker.Dial().Do("DIGEST", key).String())
	}
}

func TestRedisCLISavesTheDataOrSaysWhyNot(t *testing.T) {
	broker, file := brokertest.Start(t), filepath.Join(t.TempDir(), "dump.rdb")
	cli := func(option string) *exec.Cmd {
		return exec.Command(filepath.Join(filepath.Dir(brokertest.RedisPath(t)), "redis-cli"), "-u", "redis://"+broker.Addr, option, file)
	}
	saved := func(option string) *brokertest.Conn {
		expectRun(t, cli(option), 0)
		contents, err := os.ReadFile(file)
		must(t, err)
		return loadInRedis(t, contents)
	}
	c := broker.Dial()
	c.Expect(`"lib"`, "FUNCTION", "LOAD", library)
	run(t, c, "RPUSH jobs a")
	expect(t, saved("--rdb"), "LLEN jobs => 1", "FCALL one 0 => 1")
	run(t, c, "QPUSH jobs b DELAY 1000000")
	expectRun(t, cli("--rdb"), 1, `delayed jobs: 1 ("jobs")`)
	expect(t, saved("--functions-rdb"), "DBSIZE => 0", "FCALL one 0 => 1")
	brokertest.Await(t, "the end of the backlog", func() bool { return broker.Replication()["repl_backlog_active"] == "0" })
}
