package metrics_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func redisCLI(t *testing.T, s *brokertest.Server, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(filepath.Dir(brokertest.RedisPath(t)), "redis-cli"), append([]string{"-p", s.Port()}, args...)...)
}

func TestRedisCLIFindsBigAndHotKeys(t *testing.T) {
	s, c, _ := start(t, "--maxmemory-policy", "volatile-lfu")
	expect := func(cli *exec.Cmd, patterns ...string) {
		t.Helper()
		output, err := cli.CombinedOutput()
		for _, pattern := range patterns {
			if err != nil || !regexp.MustCompile(pattern).Match(output) {
				t.Errorf("%v: %v, and no %s in\n%s", cli.Args, err, pattern, output)
			}
		}
	}
	pipe := redisCLI(t, s, "--pipe")
	pipe.Stdin = strings.NewReader(strings.Repeat(string(brokertest.Encode([]string{"LPUSH", "hot", "job"})), 50_000))
	expect(pipe, "errors: 0, replies: 50000")
	run(t, c, "SET text hello", "HSET hash a 1 b 2", "SADD set a", "ZADD zset 1 a", "XADD events * n 1", "BF.ADD seen a", "QPUSH later a DELAY 600000")

	expect(redisCLI(t, s, "--bigkeys"), `list found "hot" has 50000 items`, `hash found "hash" has 2 fields`, `stream found "events" has 1 entries`)
	expect(redisCLI(t, s, "--memkeys"), `list found "hot" has \d{6} bytes`, `string found "text" has \d+ bytes`)
	expect(redisCLI(t, s, "--keystats"), `list +"hot"`)
	expect(redisCLI(t, s, "--hotkeys"), `Sampled \d keys in the keyspace!\nhot key found with counter: \d{2,3}\tkeyname: "hot"`)
}

func TestRedisCLIShowsStatistics(t *testing.T) {
	s, c, _ := start(t)
	run(t, c, "MSET a 1 b 2 c 3")
	cli := redisCLI(t, s, "--stat", "-i", "0.001")
	output, _ := cli.StdoutPipe()
	background(t, cli)
	lines := bufio.NewScanner(output)
	for range 3 { // two are headings
		lines.Scan()
	}
	if !regexp.MustCompile(`^3 +[\d.]+[BKM] +2 +0 +\d+ \(\+\d+\) +\d+ *$`).MatchString(lines.Text()) {
		t.Errorf("keys, memory, clients, blocked, requests and connections are %q", lines.Text())
	}
}

func TestRedisExporterScrapesWithoutErrors(t *testing.T) {
	s, c, _ := start(t)
	fill(t, c)
	run(t, c, "SET number 42", "SET brief v EX 1000", "HSET hash a 1", "SAVE")
	addr := brokertest.ReservedAddr(t)
	exporter := exec.Command(brokertest.Program(t, "prometheus-redis-exporter"), "--redis.addr", s.Addr, "--web.listen-address", addr,
		"--check-keys", "db0=*", "--check-streams", "db3=ev*", "--count-keys", "db0=m*", "--check-key-groups", "^(.)",
		"--include-system-metrics", "--include-config-metrics", "--export-client-list")
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	exporter.Stderr = log
	background(t, exporter)

	const group = `{db="db3",group="billing",stream="events"}`
	want := []string{
		`redis_up 1`, `redis_exporter_last_scrape_error{err=""} 0`,
		`redis_key_size{db="db0",key="mail"} 3`, `redis_key_value{db="db0",key="number"} 42`, `redis_keys_count{db="db0",key="m*"} 1`,
		`redis_stream_length{db="db3",stream="events"} 3`, `redis_stream_group_messages_pending` + group + ` 1`,
		`redis_db_keys{db="db3"} 1`, `redis_db_keys_expiring{db="db0"} 1`, `redis_commands_total{cmd="xadd"} 3`,
		`redis_key_group_count{db="db0",key_group="n"} 1`,
		`redis_connected_slaves 0`, `redis_blocked_clients 0`, `redis_evicted_keys_total 0`, `redis_expired_keys_total 0`,
		`redis_memory_max_bytes 0`, `redis_rejected_connections_total 0`, `redis_latest_fork_seconds 0`,
		`redis_rdb_last_bgsave_status 1`, `redis_rdb_current_bgsave_duration_sec -1`,
	}
	for name := range strings.FieldsSeq(`connected_clients config_maxclients memory_used_bytes memory_used_rss_bytes total_system_memory_bytes
		mem_fragmentation_ratio commands_processed_total net_input_bytes_total net_output_bytes_total keyspace_hits_total
		rdb_last_save_timestamp_seconds start_time_seconds commands_duration_seconds_total{cmd="xadd"}`) {
		want = append(want, "redis_"+name+" +")
	}
	site{t, "http://" + addr}.shows(want...)
	if text := readFile(t, log.Name()); strings.Contains(text, "level=error") || strings.Contains(text, "level=warn") {
		t.Error(text)
	}
}
