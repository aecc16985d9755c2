package replica_test

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

const readOnly = "-READONLY You can't write against a read only replica."

func TestAFailedSyncLeavesTheEarlierDataAndASoundOneReplacesIt(t *testing.T) {
	m, broker, c := follow(t)
	c.Expect(readOnly, "SET", "k", "v")
	m.greet("? -1", fullSync+sized(oneKey)[:20])
	await(t, c, "master_sync_in_progress:1")
	await(t, c, fmt.Sprintf("master_sync_total_bytes:%d\r\nmaster_sync_read_bytes:15\r\n", len(oneKey)))
	c.Expect(fmt.Sprintf(`["slave" "127.0.0.1" %s "sync" -1]`, m.port), "ROLE")
	c.Expect(`"data"`, "GET", "earlier")
	m.conn.Close()
	await(t, c, "master_link_error:full sync: ")

	mark := strings.Repeat("7", 40)
	m.greet("? -1", fullSync+"$EOF:"+mark+"\r\n"+oneKey+strings.Repeat("8", 40))
	await(t, c, "not followed by its end mark")
	c.Expect(`["earlier"]`, "KEYS", "*")
	if left, _ := os.ReadDir(broker.Dir); len(left) != 1 {
		t.Errorf("the failed syncs left %v", left)
	}

	broker.Kill()
	m.dropCalls() // it may have tried again
	broker.Restart()
	m.greet("? -1", fullSync+"$EOF:"+mark+"\r\n"+oneKey+mark)
	c = broker.Dial()
	await(t, c, "master_link_status:up")
	c.Expect(`["synced"]`, "KEYS", "*")
	c.Expect(fmt.Sprintf(`["slave" "127.0.0.1" %s "connected" %d]`, m.port, startOffset), "ROLE")
	c.Expect("+\"OK Already connected to specified master\"", "SLAVEOF", "127.0.0.1", m.port)
}

func TestACutOverDuringASyncKeepsTheEarlierData(t *testing.T) {
	m, _, c := follow(t)
	m.greet("? -1", fullSync+sized(oneKey)[:20])
	await(t, c, "master_sync_read_bytes:15")
	c.Expect("+OK", "REPLICAOF", "no", "one")
	c.Expect("5", "APPEND", "earlier", "!")
}

func TestTheStreamResumesAfterAnyBreakAndNeverInsideATransaction(t *testing.T) {
	m, broker, c := follow(t, "--appendfsync", "no")
	m.sync(file("\xfa\x0erepl-stream-db\xc0\x03"))
	m.settle("INCR n")
	for i, cut := range []func(){func() { m.conn.Close() }, broker.Kill, broker.Stop} {
		whole := m.offset
		m.send("MULTI", "SELECT 5", "INCR n")
		await(t, c, fmt.Sprint("slave_read_repl_offset:", m.offset))
		m.offset = whole
		if cut(); i > 0 {
			broker.Restart()
			c = broker.Dial()
		}
		m.greet(m.place([]string{history, nextHistory, nextHistory}[i]), "+CONTINUE "+nextHistory+"\r\n")
		m.settle("MULTI", "INCR n", "PING", "EXEC")
	}
	await(t, c, fmt.Sprintf("master_replid:%s\r\nmaster_replid2:%040d\r\nmaster_repl_offset:%d\r\n", nextHistory, 0, m.offset))
	c.Expect(`/^# Keyspace\r\ndb3:keys=1,.*\r\n$/`, "INFO", "keyspace")
	c.Do("SELECT", "3")
	c.Expect(`"4"`, "GET", "n")
}

func TestOnlyTheMasterDecidesWhatHasExpired(t *testing.T) {
	m, broker, c := follow(t)
	m.sync(file("\xfc\x01\x00\x00\x00\x00\x00\x00\x00\x00\x01a\x011"))
	m.settle("INCR a", "SET b 1 PXAT 5", "INCR b", "SET c 1", "PEXPIREAT c 5", "HSET h f 1 g 1", "HPEXPIREAT h 5 FIELDS 1 f", "HINCRBY h f 1")
	c.Expect("[nil nil nil]", "MGET", "a", "b", "c")
	c.Expect(`["g" "1"]`, "HGETALL", "h")
	broker.Kill()
	broker.Restart()
	m.greet(m.place(history), "+CONTINUE\r\n")
	m.settle("PERSIST a", "PERSIST b", "HPERSIST h FIELDS 1 f")
	c = broker.Dial()
	c.Expect("4", "DBSIZE")
	c.Expect("+OK", "REPLICAOF", "NO", "ONE")
	c.Expect(`["2" "2" nil]`, "MGET", "a", "b", "c")
	c.Expect(`"2"`, "HGET", "h", "f")
	c.Expect("3", "DBSIZE")
}

func TestClientsSeeTheStreamAndNoPolicyBearsOnIt(t *testing.T) {
	t.Parallel()
	m, broker := newMaster(t), brokertest.Start(t)
	c, listener, reader := broker.Dial(), broker.Dial(), broker.Dial()
	c.Expect("+OK", "POLICY", "SET", "*", "MAX-LEN", "1")
	listener.Expect(`["subscribe" "news" 1]`, "SUBSCRIBE", "news")
	c.Expect("+OK", "REPLICAOF", "127.0.0.1", m.port)
	c.Expect("+OK", "CONFIG", "SET", "maxmemory", "1")
	const script = "return redis.call('RPUSH', 'jobs', 'c')"
	m.sync(file("\xfa\x03lua" + string(rune(len(script))) + script))
	_ = reader.Send("XREAD", "BLOCK", "0", "STREAMS", "s", "0")

	m.settle("RPUSH jobs a b", "PUBLISH news hello", "XADD s 1-1 f v", "XADD s 1-2 f v",
		fmt.Sprintf("EVALSHA %x 0", sha1.Sum([]byte(script))), `EVAL "redis.call('RPUSH', 'jobs', 'd')" 0`,
		`FUNCTION LOAD "#!lua name=l\nredis.register_function{function_name='f', callback=function() return 7 end, flags={'no-writes'}}"`)
	c.Expect(`["a" "b" "c" "d"]`, "LRANGE", "jobs", "0", "-1")
	c.Expect("7", "FCALL", "f", "0")
	c.Expect("/READONLY/", "EVAL", script, "0")
	for conn, want := range map[*brokertest.Conn]string{listener: "hello", reader: "1-1"} {
		if got, err := conn.Receive(); !strings.Contains(got.String(), want) {
			t.Errorf("got %v, %v; want %s in it", got, err, want)
		}
	}

	m.send("EVALSHA " + history + " 0")
	m.sync(oneKey)
}

func TestAGroupsLagStaysRightUnderAnOlderMaster(t *testing.T) {
	m, _, c := follow(t)
	m.sync(oneKey)
	m.settle("XADD s 1-0 f v", "XADD s 2-0 f v", "XADD s 3-0 f v", "XGROUP CREATE s g 0",
		"XCLAIM s g ann 0 1-0 TIME 5 RETRYCOUNT 1 FORCE JUSTID LASTID 1-0", "XCLAIM s g ann 0 2-0 TIME 5 RETRYCOUNT 1 FORCE JUSTID LASTID 2-0")
	c.Expect(`[["name" "g" "consumers" 1 "pending" 2 "last-delivered-id" "2-0" "entries-read" 2 "lag" 1]]`, "XINFO", "GROUPS", "s")
}

func TestACommandThatCannotBeAppliedHaltsTheLink(t *testing.T) {
	m, _, c := follow(t)
	for cause, commands := range map[string][]string{
		`["JSON.SET" "doc"]: the broker lacks that command`: {"MULTI", "SET before 1", "JSON.SET doc $ secret", "EXEC"},
		`["LPUSH" "synced"]: WRONGTYPE`:                     {"LPUSH synced a"},
		`["SELECT" "16"]: ERR DB index is out of range`:     {"MULTI", "SELECT 16", "SET k v", "EXEC"},
		`["CONFIG" "SET"]: it is not about data`:            {"CONFIG SET maxmemory 1"},
	} {
		m.sync(oneKey)
		m.send(append(commands, "SET after 1")...)
		await(t, c, "master_link_halted:1")
		await(t, c, cause)
		c.Expect(`["synced"]`, "KEYS", "*")
		c.Expect("+OK", "REPLICAOF", "127.0.0.1", m.port)
	}
	m.greet("? -1", fullSync+sized(file("\xfe\x20")))
	await(t, c, "master_link_halted:1")
	c.Expect("/^ERR the link has halted.*database 32/", "REPLICAOF", "NO", "ONE")
	c.Expect(readOnly, "SET", "k", "v")
	c.Expect("+OK", "REPLICAOF", "NO", "ONE")
	c.Expect("+OK", "SET", "k", "v")
}

func TestACutOverKeepsAllThatArrivedAndOutlastsTheSetting(t *testing.T) {
	t.Parallel()
	m := newMaster(t)
	broker := brokertest.Start(t, "--replicaof", "127.0.0.1", m.port)
	c := broker.Dial()
	m.sync(oneKey)
	c.Expect(`["replicaof" "127.0.0.1 `+m.port+`"]`, "CONFIG", "GET", "replicaof")
	m.send(slices.Repeat([]string{"INCR n"}, 50_000)...)
	await(t, c, fmt.Sprint("slave_read_repl_offset:", m.offset))
	c.Expect("+OK", "REPLICAOF", "NO", "ONE")
	broker.Kill()
	broker.Restart()
	c = broker.Dial()
	c.Expect("50001", "INCR", "n")
	c.Expect(`["replicaof" ""]`, "CONFIG", "GET", "replicaof")

	other := newMaster(t)
	broker.Restart("--replicaof", "127.0.0.1", other.port)
	other.sync(oneKey)
}

func TestLoggingInAndSilence(t *testing.T) {
	m, broker, c := follow(t)
	m.accept()
	c.Expect("+OK", "CONFIG", "SET", "masterauth", "wrong-secret")
	m.answer("PING", "-NOAUTH Authentication required.\r\n")
	m.accept()
	await(t, c, "set masterauth")
	c.Expect("+OK", "CONFIG", "SET", "masteruser", "copier", "masterauth", "right-secret", "repl-timeout", "1")
	m.answer("AUTH wrong-secret", "-ERR unknown command 'AUTH', with args beginning with: 'wrong-secret'\r\n")
	m.accept()
	m.answer("AUTH copier right-secret", "")
	await(t, c, "has sent nothing for 1s")
	if strings.Contains(broker.Log(), "-secret") {
		t.Error("the log has a password")
	}
}

func TestBadAddressesAreRefused(t *testing.T) {
	t.Parallel()
	c := brokertest.Start(t).Dial()
	c.Expect("-ERR Invalid master port", "REPLICAOF", "127.0.0.1", "65536")
	c.Expect("-ERR Invalid master host", "REPLICAOF", "", "1")
	c.Expect("-ERR Invalid master host", "REPLICAOF", "a\r\nrole:master", "1")
	c.Expect("+OK", "REPLICAOF", "NO", "ONE")
	c.Expect("+OK", "SET", "k", "v")
}

func TestARealMasterWithAUserIsFollowedThroughItsFailover(t *testing.T) {
	t.Parallel()
	flags := []string{
		"--appendonly", "no", "--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "3600",
		"--user", "copier", "on", ">secret", "+psync", "+replconf",
	}
	first, second := brokertest.StartRedis(t, flags...), brokertest.StartRedis(t, flags...)
	broker := brokertest.Start(t, "--masteruser", "copier", "--masterauth", "secret")
	a, b, c := first.Dial(), second.Dial(), broker.Dial()
	replicaOf := func(replica *brokertest.Conn, master *brokertest.Server) {
		replica.Expect("+OK", "REPLICAOF", brokertest.Host, master.Port())
		await(t, replica, "master_link_status:up")
	}
	replicaOf(b, first)
	replicaOf(c, first)
	a.Do("RPUSH", "jobs", "a")
	a.Expect("2", "WAIT", "2", "0")
	a.Expect("[0 1]", "WAITAOF", "0", "1", "0")

	offset, _ := a.Info("replication", "master_repl_offset")
	await(t, b, "slave_repl_offset:"+offset+"\r") // or the broker might be ahead of its next master
	first.Kill()
	b.Expect("+OK", "REPLICAOF", "NO", "ONE")
	b.Do("RPUSH", "jobs", "b")
	replicaOf(c, second)
	b.Expect("1", "WAIT", "1", "0")
	c.Expect(`["a" "b"]`, "LRANGE", "jobs", "0", "-1")
	b.Expect(`/sync_full:0\r\nsync_partial_ok:1\r/`, "INFO", "stats")
}

func TestALongLoadDoesNotFillTheMastersOutputBuffer(t *testing.T) {
	t.Parallel()
	redis := brokertest.StartRedis(t, "--appendonly", "no", "--repl-diskless-sync-delay", "600",
		"--client-output-buffer-limit", "replica 8mb 0 0")
	broker := brokertest.Start(t, "--busy-reply-threshold", "1")
	master, c, busy := redis.Dial(), broker.Dial(), broker.Dial()
	master.Do("SET", "k", "v")
	c.Expect("+OK", "REPLICAOF", brokertest.Host, redis.Port())
	await(t, master, "connected_slaves:1")
	// Nothing is adopted or applied while a script runs.
	_ = busy.Send("EVAL_RO", "while true do end", "0")
	brokertest.Await(t, "the script", func() bool { return strings.HasPrefix(c.Do("PING").Text, "BUSY") })
	master.Expect("+OK", "CONFIG", "SET", "repl-diskless-sync-delay", "0")
	await(t, master, "state=online")

	littleOutput := regexp.MustCompile(` omem=[12]?\d{1,6} `)
	const jobs = 40
	for range jobs {
		master.Do("RPUSH", "jobs", strings.Repeat("j", 1<<20))
		if err := brokertest.Poll(func() (bool, error) {
			return littleOutput.MatchString(master.Do("CLIENT", "LIST", "TYPE", "replica").Text), nil
		}); err != nil {
			t.Fatal("the master cannot get rid of its output: ", err)
		}
	}
	c.Expect("+OK", "SCRIPT", "KILL")
	master.Expect("1", "WAIT", "1", "0")
	c.Expect(fmt.Sprint(jobs), "LLEN", "jobs")
	master.Expect(`/sync_full:1\r\nsync_partial_ok:0\r/`, "INFO", "stats")
}

func TestTheMastersScriptsNeedNoReplicasHere(t *testing.T) {
	m, _, c := follow(t)
	c.Expect("+OK", "CONFIG", "SET", "min-replicas-to-write", "1")
	m.sync(oneKey)
	m.settle(`EVAL "redis.call('RPUSH', 'jobs', 'a')" 0`)
	c.Expect("1", "LLEN", "jobs")
}

func TestASettingThatWasLeftBehindDoesNotUndoARestore(t *testing.T) {
	t.Parallel()
	m, file, dir := newMaster(t), filepath.Join(t.TempDir(), "backup"), t.TempDir()
	setting := []string{"--replicaof", "127.0.0.1", m.port}
	broker := brokertest.Start(t, setting...)
	port := broker.Port()
	run := func(args ...string) string {
		t.Helper()
		out, err := brokertest.Command(t, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	if said := run("backup", file, "--port", port); !strings.Contains(said, "may lack any number of writes") {
		t.Errorf("a backup before the first sync says only %q", said)
	}
	m.sync(oneKey)
	broker.Dial().Expect("+OK", "REPLICAOF", "NO", "ONE")
	run("backup", file, "--port", port)
	run("restore", file, "--dir", dir)
	brokertest.Start(t, append(setting, "--dir", dir)...).Dial().Expect("4", "APPEND", "synced", "!")
}
