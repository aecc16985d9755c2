package metrics_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"example.org/broker/internal/brokertest"
)

const alertRules = "../../examples/monitoring/alerts.yml"

// fill leaves a list and a stream with messages in every state.
func fill(t *testing.T, c *brokertest.Conn) {
	run(t, c, "POLICY SET mail MAX-DELIVERIES 2", "LPUSH mail a b c d e")
	for range 2 {
		receipt := c.Do("QLEASE", "0", "600000", "1", "mail").Elems[0].Elems[1].Text
		run(t, c, "QNACK mail "+receipt)
	}
	run(t, c, "QLEASE 0 600000 1 mail", "QPUSH mail f DELAY 600000",
		"SELECT 3", "XADD events 1-1 n 1", "XADD events 2-1 n 2", "XADD events 3-1 n 3", "XGROUP CREATE events billing 0",
		"XREADGROUP GROUP billing w COUNT 1 STREAMS events >", "XCLAIM events billing other 0 1-1", "SELECT 0")
}

func TestAScrapeTellsWhatTheQueuesAreDoing(t *testing.T) {
	s, c, web := start(t)
	fill(t, c)
	c.Do("NO-SUCH-COMMAND")
	if err := s.Dial().Send("BRPOP", "idle", "0"); err != nil {
		t.Fatal(err)
	}
	const group = `{db="3",group="billing",stream="events"}`
	body := web.shows(
		`broker_queue_messages{db="0",queue="mail",state="ready"} 3`,
		`broker_queue_messages{db="0",queue="mail",state="delayed"} 1`,
		`broker_queue_messages{db="0",queue="mail",state="leased"} 1`,
		`broker_queue_messages{db="0",queue="mail",state="dead"} 1`,
		`broker_queue_redeliveries_total{db="0",queue="mail"} 1`,
		`broker_queue_dead_letters_total{db="0",queue="mail"} 1`,
		`broker_queue_waiting_clients{db="0",queue="idle"} 1`,
		`broker_backlog_messages{db="0",state="ready",type="list"} 3`,
		`broker_backlog_messages{db="3",state="unread",type="stream"} 2`,
		`broker_stream_entries{db="3",stream="events"} 3`,
		`broker_group_lag_entries`+group+` 2`,
		`broker_group_pending_entries`+group+` 1`,
		`broker_group_oldest_pending_age_seconds`+group+` +`,
		`broker_commands_total{command="xadd"} 3`,
		`broker_command_duration_seconds_bucket{command="xadd",le="4.194304"} 3`,
		`broker_commit_duration_seconds_bucket{le="8.388608"} +`,
		`broker_commit_duration_seconds_sum +`,
		`broker_errors_total{code="ERR"} 1`,
		`broker_scrape_complete{part="queues"} 1`,
		`broker_disk_free_bytes +`, `broker_disk_shortage 0`, `broker_ready 1`, `go_goroutines +`,
	)
	if strings.Contains(body, "{mail}:dead") || strings.Contains(body, `command="qinfo"`) {
		t.Errorf("dead letters count as a queue, or scrapes as commands:\n%s", body)
	}

	// An alert needs to see that a list has drained, though it then is no key.
	run(t, c, "LPUSH brief x")
	web.shows(`broker_queue_messages{db="0",queue="brief",state="ready"} 1`)
	run(t, c, "RPOP brief")
	web.shows(`broker_queue_messages{db="0",queue="brief",state="ready"} 0`, `broker_queue_pops_total{db="0",queue="brief"} 1`)

	s.Restart()
	web.shows(`broker_queue_messages{db="0",queue="mail",state="ready"} 3`, `broker_queue_pops_total{db="0",queue="mail"} 0`)
}

func TestOnlyTheDeepestQueuesAreNamed(t *testing.T) {
	_, c, web := start(t, "--http-metrics-queues", "3")
	c.Expect("nil", "EVAL", `for i = 1, 30 do
		redis.call('LPUSH', 'q' .. i, 'x')
		redis.call('XGROUP', 'CREATE', 's', 'g' .. i, '$', 'MKSTREAM')
	end`, "0")
	run(t, c, "LPUSH q17 a b c d e")
	body := web.shows(`broker_queue_messages{db="0",queue="q17",state="ready"} 6`, `broker_queues{db="0",type="list"} 30`,
		`broker_backlog_messages{db="0",state="ready",type="list"} 35`, `broker_groups{db="0"} 30`, `broker_named{kind="queue"} 3`)
	if lists, groups := strings.Count(body, "\nbroker_queue_pops_total{"), strings.Count(body, "\nbroker_group_consumers{"); lists != 2 || groups != 3 {
		t.Errorf("%d lists and %d groups are named", lists, groups)
	}
	run(t, c, "CONFIG SET http-metrics-queues 0")
	web.shows(`broker_named{kind="queue"} 0`, `broker_named{kind="group"} 0`, `broker_queues{db="0",type="list"} 30`)
}

func TestAnyNameIsALabelOfItsOwn(t *testing.T) {
	_, c, web := start(t)
	long := strings.Repeat("k", 100_000)
	names := []string{"", "\xff", "\xfe", `\xff`, "a\"} 1\nfake 1", "größe", long + "1", long + "2"}
	for _, name := range names {
		c.Expect("1", "LPUSH", name, "x")
		c.Expect("+OK", "XGROUP", "CREATE", "s", name, "$", "MKSTREAM")
		c.Do("EVAL", "return {err = ARGV[1]}", "0", name)
	}
	body := web.shows(fmt.Sprint(`broker_named{kind="queue"} `, len(names)+1), fmt.Sprint(`broker_named{kind="group"} `, len(names)),
		`broker_queue_pushes_total{db="0",queue="größe"} 1`, `broker_queue_pushes_total{db="0",queue="\\xff"} 1`)
	if strings.Contains(body, "\nfake") || len(body) > len(long) {
		t.Errorf("got %d bytes: %.5000s", len(body), body)
	}
	lint(t, body)
}

func lint(t *testing.T, body string) {
	t.Helper()
	if problems, err := promlint.New(strings.NewReader(body)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v %v", problems, err)
	}
}

func TestAScraperSeesWhatItsUserMay(t *testing.T) {
	_, c, web := start(t, "--requirepass", "secret")
	run(t, c, "AUTH secret", "LPUSH jobs:1 a", "LPUSH private a b", "SELECT 1", "LPUSH jobs:2 a",
		"ACL SETUSER prometheus on >p ~jobs:* +info +latency|histogram +scan +qinfo +select +readonly",
		"ACL SETUSER figures on >p +info", "ACL SETUSER worker on >p ~* +@list")
	web.answers("/metrics", http.StatusUnauthorized, "NOAUTH")
	web.as("default", "guess").answers("/metrics", http.StatusUnauthorized, "WRONGPASS")
	web.as("worker", "p").answers("/metrics", http.StatusForbidden, "NOPERM")
	web.answers("/healthz", http.StatusOK, "ok")
	web.answers("/readyz?writable", http.StatusOK, "ok")
	web.as("default", "secret").shows(`broker_queue_pushes_total{db="0",queue="private"} 2`)

	for _, body := range []string{
		web.as("prometheus", "p").shows(`broker_backlog_messages{db="0",state="ready",type="list"} 1`, `broker_queue_pushes_total{db="1",queue="jobs:2"} 1`,
			`broker_scrape_complete{part="queues"} 1`, `broker_scrape_complete{part="latency"} 1`),
		web.as("figures", "p").shows(`broker_clients +`, `broker_scrape_complete{part="queues"} 0`, `broker_scrape_complete{part="latency"} 0`),
	} {
		if strings.Contains(body, "private") {
			t.Errorf("a key is named that the user may not read:\n%s", body)
		}
	}
	run(t, c, "ACL SETUSER prometheus resetkeys ~jobs:2")
	if _, body := web.as("prometheus", "p").get("/metrics"); strings.Contains(body, "jobs:1") {
		t.Errorf("a key is still named after the right to it has gone:\n%s", body)
	}
}

func TestALongScriptIsHealthyButNotReady(t *testing.T) {
	s, c, web := start(t, "--busy-reply-threshold", "1")
	if err := s.Dial().Send("EVAL", "while true do end", "0"); err != nil {
		t.Fatal(err)
	}
	web.answers("/readyz", http.StatusServiceUnavailable, "busy with a script")
	web.answers("/healthz", http.StatusOK, "ok")
	web.answers("/metrics", http.StatusServiceUnavailable, "BUSY")
	run(t, c, "SCRIPT KILL")
	web.answers("/readyz", http.StatusOK, "ok")
}

// The rules and the manual are checked here, since only both kinds of replication together serve every metric.
func TestReplicationIsWatchedAndEveryMetricIsDocumented(t *testing.T) {
	t.Parallel()
	served := watchReplica(t) + watchGroup(t)
	rules, manual := readFile(t, alertRules), readFile(t, "../../docs/monitoring.md")
	for _, name := range regexp.MustCompile(`\bbroker_\w+`).FindAllString(rules+manual, -1) {
		if !strings.HasSuffix(name, "_") && !regexp.MustCompile(`\n(# TYPE )?`+name+`[ {]`).MatchString(served) {
			t.Errorf("%s is not served", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE broker_(\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("the manual lacks %s", match[1])
		}
	}
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func watchReplica(t *testing.T) (served string) {
	master, masterAddr := brokertest.StartWithHTTP(t)
	replica, replicaAddr := brokertest.StartWithHTTP(t)
	above, below := site{t, "http://" + masterAddr}, site{t, "http://" + replicaAddr}
	run(t, master.Dial(), "LPUSH jobs a b")
	master.Stop()
	run(t, replica.Dial(), "REPLICAOF 127.0.0.1 "+master.Port())
	below.answers("/readyz", http.StatusServiceUnavailable, "waiting for the master's data")

	master.Restart()
	below.answers("/readyz", http.StatusOK, "ok")
	below.answers("/readyz?writable", http.StatusServiceUnavailable, "a follower")
	above.answers("/metrics", http.StatusOK, `broker_replica_lag_bytes{replica="127.0.0.1:`)
	for _, body := range []string{
		below.shows(`broker_master 0`, `broker_master_link_up 1`, `broker_queue_messages{db="0",queue="jobs",state="ready"} 2`),
		above.shows(`broker_replicas 1`),
	} {
		lint(t, body)
		served += body
	}
	master.Kill()
	below.shows(`broker_master_link_up 0`, `broker_ready 1`)
	return served
}

func watchGroup(t *testing.T) (served string) {
	g, sites := brokertest.PlanGroup(t, []string{"a", "b", "c"}, brokertest.Steady...), map[string]site{}
	for _, name := range []string{"a", "b", "c"} {
		addr := brokertest.ReservedAddr(t)
		g.Start(name, "--http-port", brokertest.PortOf(addr))
		if sites[name] = (site{t, "http://" + addr}); name == "a" {
			sites[name].answers("/readyz", http.StatusServiceUnavailable, "waiting for the group's data")
			sites[name].shows(`broker_raft_has_leader 0`, `broker_ready 0`)
		}
	}
	g.Settle()
	leader, followers := g.Leader(), g.Followers()
	fill(t, g.Nodes[leader].Dial())
	sites[leader].answers("/readyz?writable", http.StatusOK, "ok")
	last := sites[followers[0]]
	last.answers("/readyz?writable", http.StatusServiceUnavailable, "a follower")
	last.shows(`broker_ready 1`, `broker_raft_has_leader 1`, `broker_raft_members 3`,
		`broker_queue_messages{db="0",queue="mail",state="dead"} 1`, `broker_group_lag_entries{db="3",group="billing",stream="events"} 2`)

	g.Nodes[followers[1]].Kill()
	run(t, g.Nodes[leader].Dial(), "SET k v")
	served = sites[leader].shows(`broker_master 1`, `broker_raft_term +`, `broker_scrape_complete{part="queues"} 1`,
		`broker_raft_member_up{member="`+followers[1]+`"} 0`, `broker_raft_member_lag_entries{member="`+followers[1]+`"} +`)
	lint(t, served)

	g.Nodes[leader].Kill()
	last.answers("/readyz", http.StatusServiceUnavailable, "the group has no leader")
	last.answers("/healthz", http.StatusOK, "ok")
	last.shows(`broker_raft_has_leader 0`, `broker_queue_messages{db="0",queue="mail",state="dead"} 1`)
	return served
}

func TestTheAlertRulesFire(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"check", "rules", alertRules}, {"test", "rules", "testdata/alerts.yml"}} {
		if output, err := exec.Command(brokertest.Program(t, "promtool"), args...).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
}

// BenchmarkScrape has 100,000 queues. It reports the time of a scrape once they have been counted.
func BenchmarkScrape(b *testing.B) {
	s, addr := brokertest.StartWithHTTP(b)
	c, web := s.Dial(), site{b, "http://" + addr}
	for i := range 100 {
		c.Expect("nil", "EVAL", "for i = 1, 1000 do redis.call('LPUSH', 'jobs:' .. ARGV[1] .. ':' .. i, 'x') end", "0", strconv.Itoa(i))
	}
	body := web.shows(`broker_queues{db="0",type="list"} 100000`)
	for b.Loop() {
		web.answers("/metrics", http.StatusOK, "broker_named")
	}
	b.ReportMetric(float64(strings.Count(body, "\nbroker_")), "series")
}
