package server_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// handReplica speaks a replica's side of the protocol, one step at a time.
type handReplica struct {
	t      *testing.T
	conn   net.Conn
	in     *bufio.Reader
	id     string
	offset int
}

func dialReplica(t *testing.T, s *brokertest.Server, replconf ...string) *handReplica {
	conn, err := net.Dial("tcp", s.Addr)
	r := &handReplica{t: t, conn: conn, in: bufio.NewReader(conn)}
	r.check(err)
	t.Cleanup(func() { conn.Close() })
	r.check(conn.SetDeadline(time.Now().Add(brokertest.Patience)))
	if replconf != nil {
		r.expectAnswer("+OK", append([]string{"REPLCONF"}, replconf...)...)
	}
	return r
}

func (r *handReplica) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *handReplica) send(words ...string) {
	_, err := r.conn.Write(brokertest.Encode(words))
	r.check(err)
}

func (r *handReplica) line() string {
	r.t.Helper()
	for {
		line, err := r.in.ReadString('\n')
		if r.check(err); line != "\n" {
			return strings.TrimSuffix(line, "\r\n")
		}
	}
}

func (r *handReplica) expectAnswer(start string, words ...string) string {
	r.t.Helper()
	r.send(words...)
	answer := r.line()
	if !strings.HasPrefix(answer, start) {
		r.t.Fatalf("%s: got %s, want %s", words, answer, start)
	}
	return answer
}

// fullSync returns the file.
func (r *handReplica) fullSync() []byte {
	r.t.Helper()
	_, err := fmt.Sscanf(r.expectAnswer("+FULLRESYNC", "PSYNC", "?", "-1"), "+FULLRESYNC %s %d", &r.id, &r.offset)
	r.check(err)
	size, err := strconv.Atoi(r.line()[1:])
	r.check(err)
	file := make([]byte, size)
	_, err = io.ReadFull(r.in, file)
	r.check(err)
	return file
}

// expect takes commands, each a line of words.
func (r *handReplica) expect(commands ...string) {
	r.t.Helper()
	for _, command := range commands {
		want := brokertest.Encode(strings.Fields(command))
		got := make([]byte, len(want))
		if _, err := io.ReadFull(r.in, got); err != nil || !bytes.Equal(got, want) {
			r.t.Fatalf("got %.200q, want %.200q: %v", got, want, err)
		}
		r.offset += len(want)
	}
}

func (r *handReplica) expectClosed() {
	r.t.Helper()
	if rest, err := io.ReadAll(r.in); len(rest) > 0 || err != nil && !brokertest.IsClosed(err) {
		r.t.Fatalf("got %.200q: %v", rest, err)
	}
}

func (r *handReplica) resumeAs(from *handReplica, answer string) {
	r.t.Helper()
	r.id, r.offset = from.id, from.offset
	r.expectAnswer(answer, "PSYNC", r.id, strconv.Itoa(r.offset+1))
}

func startMaster(t *testing.T, flags ...string) (*brokertest.Server, *brokertest.Conn) {
	s := brokertest.Start(t, append([]string{"--repl-ping-replica-period", "3600"}, flags...)...)
	return s, s.Dial()
}

func awaitReplication(t *testing.T, c *brokertest.Conn, field string, reached func(string) bool) {
	t.Helper()
	if err := brokertest.Poll(func() (bool, error) {
		value, err := c.Info("replication", field)
		return reached(value), err
	}); err != nil {
		t.Fatalf("%s: %v", field, err)
	}
}

func equals(want string) func(string) bool { return func(got string) bool { return got == want } }

func TestAReplicaGetsEffects(t *testing.T) {
	s, c := startMaster(t)
	r := dialReplica(t, s)
	r.fullSync()
	for _, step := range []struct{ command, effects string }{
		{"SET k v EXAT 7258118400 NX GET", "SELECT 0;SET k v PXAT 7258118400000"},
		{"INCRBYFLOAT n 0.5", "SET n 0.5"},
		{"QPUSH q a", "LPUSH q a"},
		{"QPUSH q later DELAY 5000000000", ""},
		{"RPUSH q b c", "RPUSH q b c"},
		{"BRPOP none q 0", "RPOP q"},
		{"QLEASE 0 5000000000 1 q", "RPOP q"},
		{"XADD s 5-* f v", "XADD s 5-0 f v"},
		{"EVAL redis.call('DEL','n');redis.call('publish','news','x') 0", "MULTI;DEL n;publish news x;EXEC"},
	} {
		c.Do(strings.Fields(step.command)...)
		r.expect(strings.FieldsFunc(step.effects, func(r rune) bool { return r == ';' })...)
	}
}

func TestWaitCountsAcknowledgements(t *testing.T) {
	s, c := startMaster(t)
	r := dialReplica(t, s, "listening-port", "7000")
	r.fullSync()
	awaitReplication(t, c, "slave0", func(about string) bool { return strings.HasPrefix(about, "ip=127.0.0.1,port=7000,state=online") })
	c.Expect("/ flags=S /", "CLIENT", "LIST", "TYPE", "replica")
	c.Expect("+OK", "SET", "k", "v")
	c.Expect("0", "WAIT", "1", "1")
	r.check(c.Send("WAIT", "1", "0"))
	r.expect("SELECT 0", "SET k v", "REPLCONF GETACK *")
	r.send("REPLCONF", "ACK", strconv.Itoa(r.offset))
	if got, err := c.Receive(); got.Int() != 1 {
		t.Errorf("WAIT answers %s: %v", got, err)
	}
	c.Expect(fmt.Sprintf(`["master" %d [["127.0.0.1" "7000" "%[1]d"]]]`, r.offset), "ROLE")
}

func TestWritesCanNeedReplicas(t *testing.T) {
	s, c := startMaster(t, "--min-replicas-to-write", "1", "--min-replicas-max-lag", "3600")
	c.Expect("/^NOREPLICAS/", "SET", "k", "v")
	c.Expect("/NOREPLICAS/", "EVAL", "return redis.call('set', 'k', 'v')", "0")
	c.Expect("/^NOREPLICAS/", "EVAL", "#!lua\nreturn 1", "0")
	c.Expect("/^NOREPLICAS/", "EVAL", "#!lua flags=allow-oom\nreturn 1", "0")
	c.Expect("1", "EVAL", "#!lua flags=no-writes\nreturn 1", "0")
	c.Expect("1", "EVAL", "return 1", "0")
	c.Expect("nil", "GET", "k")
	dialReplica(t, s).fullSync()
	awaitReplication(t, c, "min_slaves_good_slaves", equals("1"))
	c.Expect("+OK", "SET", "k", "v")
}

func TestAReplicaResumesOnlyWithinItsHistory(t *testing.T) {
	s, c := startMaster(t)
	first := dialReplica(t, s)
	first.fullSync()
	first.conn.Close()
	c.Expect("+OK", "SET", "k", "v")
	second := dialReplica(t, s, "capa", "psync2")
	second.resumeAs(first, "+CONTINUE "+first.id)
	second.expect("SELECT 0", "SET k v")

	host, port, _ := net.SplitHostPort(brokertest.Start(t).Addr)
	c.Expect("+OK", "REPLICAOF", host, port)
	second.expectClosed()
	dialReplica(t, s).resumeAs(second, "-NOMASTERLINK")
	c.Expect("+OK", "REPLICAOF", "NO", "ONE")
	dialReplica(t, s).resumeAs(second, "+FULLRESYNC")
}

func TestNothingIsKeptLongAfterTheLastReplica(t *testing.T) {
	s, c := startMaster(t, "--repl-backlog-ttl", "1", "--repl-timeout", "1")
	r := dialReplica(t, s)
	r.fullSync()
	r.expectClosed() // it has been silent
	awaitReplication(t, c, "repl_backlog_active", equals("0"))
}

func TestWhatAReplicaHasNoFormForEndsItsLink(t *testing.T) {
	s, c := startMaster(t)
	c.Expect("1", "HSETEX", "h", "EX", "100000", "FIELDS", "1", "f", "v")
	redis, valkey, broker := dialReplica(t, s), dialReplica(t, s, "version", "9.1.0"), dialReplica(t, s, "capa", "broker")
	for r, header := range map[*handReplica]string{redis: "REDIS0012", valkey: "VALKEY080", broker: "REDIS0012"} {
		if file := r.fullSync(); !bytes.HasPrefix(file, []byte(header)) {
			t.Errorf("got %.9q, want %s", file, header)
		}
	}
	dialReplica(t, s, "version", "8.1.0").expectAnswer(`-ERR valkey-8 has no form for hashes whose fields expire: 1 ("h")`, "PSYNC", "?", "-1")

	c.Expect("1", "BF.ADD", "filter", "a")
	broker.expect("SELECT 0", "BF.ADD filter a")
	redis.expectClosed()
	valkey.expectClosed()
	awaitReplication(t, c, "last_replica_error", func(reason string) bool { return strings.HasSuffix(reason, `Bloom filters, as in "filter"`) })
	dialReplica(t, s).resumeAs(redis, `-ERR Redis has no form for Bloom filters: 1 ("filter")`)
	c.Expect("+OK", "CONFIG", "SET", "repl-bloom-filters", "yes")
	dialReplica(t, s).resumeAs(redis, "+CONTINUE")
}

func TestASlowReplicaCostsDiskUpToALimit(t *testing.T) {
	s, c := startMaster(t, "--repl-backlog-size", "1mb", "--repl-buffer-size", "50mb")
	r, value := dialReplica(t, s), strings.Repeat("v", 1<<20)
	r.fullSync()
	write := func(megabytes int) {
		for range megabytes {
			c.Expect("+OK", "SET", "k", value)
		}
	}
	write(40)
	awaitReplication(t, c, "repl_buffer_memory", func(size string) bool { return len(size) <= len("9999999") })
	r.expect("SELECT 0")
	for range 40 {
		r.expect("SET k " + value)
	}
	c.Expect("+OK", "CONFIG", "SET", "repl-buffer-size", "1mb")
	write(30)
	awaitReplication(t, c, "last_replica_error", func(reason string) bool { return strings.Contains(reason, "repl-buffer-size") })
	awaitReplication(t, c, "downloads", equals("0"))
}

func TestBackupOverTLS(t *testing.T) {
	s, dir := startTLS(t), t.TempDir()
	_, port, _ := net.SplitHostPort(s.addr)
	backup := func(flags ...string) error {
		return brokertest.Command(t, append([]string{"backup", filepath.Join(dir, "backup"), "--port", port}, flags...)...).Run()
	}
	own := []string{"--cert", writeFile(t, filepath.Join(dir, "own"), s.trusted.certPEM+s.trusted.keyPEM)}
	if backup(own...) == nil || backup("--cacert", s.cert) == nil {
		t.Error("a backup is taken though one side does not trust the other")
	}
	if err := backup(append(own, "--cacert", s.cert)...); err != nil {
		t.Error(err)
	}
}

func TestOnlyTheLeaderOfAGroupIsFollowedAndShowsItsReplicas(t *testing.T) {
	t.Parallel()
	g := brokertest.StartGroup(t, append([]string{"--repl-ping-replica-period", "3600"}, brokertest.Steady...)...)
	leader, follower := g.Nodes[g.Leader()], g.Nodes[g.Followers()[0]]
	dialReplica(t, follower).expectAnswer("-NOMASTERLINK", "PSYNC", "?", "-1")
	if role := follower.Dial().Do("HELLO").Field("role").Text; role != "replica" {
		t.Errorf("a follower greets as %q", role)
	}

	r, c := dialReplica(t, leader), leader.Dial()
	r.fullSync()
	c.Expect("+OK", "SET", "k", "v")
	r.expect("SELECT 0", "SET k v")
	offset := strconv.Itoa(r.offset)
	r.send("REPLCONF", "ACK", offset)
	awaitReplication(t, c, "replica_stream_offset", equals(offset))
	awaitReplication(t, c, "replica0", func(line string) bool { return strings.Contains(line, ",offset="+offset+",") })

	// A copy of a node that has yet to get the data would be sound, and empty.
	newcomer := g.Start("d")
	dialReplica(t, newcomer).expectAnswer("-LOADING", "SNAPSHOT", "BACKUP")
	dialReplica(t, newcomer, "rdb-only", "1").expectAnswer("-LOADING", "SYNC")
}
