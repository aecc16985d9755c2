package backup_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/zeebo/xxh3"

	"example.org/broker/internal/brokertest"
	"example.org/broker/storage"
)

// A transfer moves 1 between two accounts, and is noted in a counter, a list and a stream.
func transfer(n int) [][]string {
	from, to := fmt.Sprint("account:", n%97), fmt.Sprint("account:", n%89)
	return [][]string{
		{"MULTI"}, {"DECR", from}, {"INCR", "count"}, {"RPUSH", "list", strings.Repeat("x", 500) + strconv.Itoa(n)},
		{"XADD", "log", "*", "n", strconv.Itoa(n)}, {"INCR", to}, {"EXEC"},
	}
}

func TestABackupUnderLoadIsConsistent(t *testing.T) {
	broker := brokertest.Start(t, "--checkpoint-size", "64kb", "--cache-size", "0")
	writer, file := broker.Dial(), filepath.Join(t.TempDir(), "backup")
	var acked atomic.Int64
	var stop atomic.Bool
	stopped := make(chan error)
	go func() {
		var err error
		for n := 0; err == nil && !stop.Load(); n++ {
			commands := transfer(n)
			err = writer.SendRaw(brokertest.Encode(commands...))
			for i := 0; i < len(commands) && err == nil; i++ {
				_, err = writer.Receive()
			}
			acked.Add(1)
		}
		stopped <- err
	}()
	brokertest.Await(t, "300 acknowledged writes", func() bool { return acked.Load() >= 300 })
	before := acked.Load()
	succeeds(t, "backup", file, portFlag(broker))
	stop.Store(true)
	must(t, <-stopped)

	c := startRestored(t, file)
	count, balance := c.Do("GET", "count").Int(), int64(0)
	for _, key := range c.Do("KEYS", "account:*").Strings() {
		balance += c.Do("GET", key).Int()
	}
	if count < before || count > acked.Load() || balance != 0 {
		t.Errorf("%d transfers, of between %d and %d, leave a balance of %d", count, before, acked.Load(), balance)
	}
	expect(t, c, fmt.Sprint("LLEN list => ", count), fmt.Sprint("XLEN log => ", count), fmt.Sprintf("LINDEX list -1 => /x%d$/", count-1))
}

const library = "#!lua name=lib\nredis.register_function('one', function() return 1 end)"

// holdEverything is the recipe of the stored backups, so it can only be added to.
func holdEverything(t *testing.T, c *brokertest.Conn) {
	c.Expect(`"lib"`, "FUNCTION", "LOAD", library)
	run(t, c, "SET string text PXAT 7258118400000", "HSETEX hash PXAT 7258118400000 FIELDS 1 f v", "SADD set a", "ZADD zset 1.5 a",
		"BF.ADD filter a", "RPUSH jobs ready leased", "QLEASE 0 5000000000000 1 jobs", "QPUSH jobs delayed AT 7258118400000 UNIQUE token 5000000000000",
		"XADD log 1-1 f v", "XGROUP CREATE log g 0", "XREADGROUP GROUP g ann STREAMS log >", "XDELAY log AT 7258118400000 f later",
		"POLICY SET jobs MAX-DELIVERIES 3", "SELECT 5", "SET other db", "SELECT 0")
}

func expectEverything(t *testing.T, c *brokertest.Conn) {
	t.Helper()
	expect(t, c, `GET string => "text"`, "PEXPIRETIME string => 7258118400000", "HPEXPIRETIME hash FIELDS 1 f => [7258118400000]",
		"SISMEMBER set a => 1", `ZSCORE zset a => "1.5"`, "BF.EXISTS filter a => 1", `LRANGE jobs 0 -1 => ["ready"]`,
		"QPUSH jobs again UNIQUE token 1 => nil", `XPENDING log g => [1 "1-1" "1-1" [["ann" "1"]]]`, "FCALL one 0 => 1",
		"SELECT 5 => +OK", `GET other => "db"`, "SELECT 0 => +OK")
	held := fmt.Sprint(c.Do("QPENDING", "jobs"), c.Do("QPENDING", "log"), c.Do("POLICY", "LIST"))
	for _, want := range []string{`"leased"`, `"delayed"`, `"later"`, `"jobs"`} {
		if !strings.Contains(held, want) {
			t.Errorf("there is no %s in %s", want, held)
		}
	}
}

func TestEverythingComesBackThroughPipes(t *testing.T) {
	broker := brokertest.Start(t)
	holdEverything(t, broker.Dial())
	contents := succeeds(t, "backup", "-", portFlag(broker))
	if os.Getenv("FIXTURE_WRITE") != "" {
		must(t, os.WriteFile(fmt.Sprintf("testdata/format%d.backup", storage.Format), contents, 0o644))
	}
	dir := t.TempDir()
	restore := brokertest.Command(t, "restore", "-", "--dir", dir)
	restore.Stdin = bytes.NewReader(contents)
	expectRun(t, restore, 0, "Keys: 8.")
	expectEverything(t, brokertest.Start(t, "--dir", dir).Dial())
}

// A failure means that a stored form has changed: mend the code, never a released fixture.
func TestStoredBackupsRestoreWhole(t *testing.T) {
	for format := 2; format <= storage.Format; format++ {
		expectEverything(t, startRestored(t, fmt.Sprintf("testdata/format%d.backup", format)))
	}
}

func TestEveryCutAndEveryFlippedBitIsNoticed(t *testing.T) {
	sound, err := os.ReadFile("testdata/format2.backup")
	must(t, err)
	must(t, storage.VerifySnapshot(bytes.NewReader(sound)))
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		if storage.VerifySnapshot(bytes.NewReader(sound[:i])) == nil || storage.VerifySnapshot(bytes.NewReader(flipped)) == nil {
			t.Errorf("a cut or a flip at byte %d passes", i)
		}
	}
}

func TestRestoreRefusesABadFileAndLeavesNothing(t *testing.T) {
	sound, err := os.ReadFile("testdata/format2.backup")
	must(t, err)
	changed := func(at int) []byte {
		file := slices.Clone(sound)
		file[at] ^= 0x40
		return file
	}
	const formatAt = 23
	for saying, contents := range map[string][]byte{
		"ends too early": sound[:len(sound)-1], "checksum is wrong": changed(bytes.Index(sound, []byte("delayed"))),
		"goes on after": append(slices.Clone(sound), '\n'), "reads up to": changed(formatAt), "broker import": []byte("REDIS0014"),
	} {
		file, dir := writeTemp(t, contents), t.TempDir()
		fails(t, saying, "restore", file, "--verify")
		fails(t, saying, "restore", file, "--dir", dir)
		expectEmpty(t, dir)
	}
	expectRun(t, brokertest.Command(t, "restore", "--verify", "testdata/format2.backup"), 0, "sound")
}

func TestABackupThatDoesNotLoadLeavesTheDirectoryUsable(t *testing.T) {
	broker := brokertest.Start(t)
	broker.Stop()
	rootless := []byte("broker snapshot\n")
	for _, number := range []uint64{storage.Format, 1, 2, 0} {
		rootless = binary.BigEndian.AppendUint64(rootless, number)
	}
	file := writeTemp(t, binary.BigEndian.AppendUint64(rootless, xxh3.Hash(rootless)))
	fails(t, "damaged", "restore", file, "--dir", broker.Dir)
	broker.Restart()
	broker.Dial().Expect("0", "DBSIZE")
}

func TestRestoreRefusesADirectoryWithData(t *testing.T) {
	broker := brokertest.Start(t)
	broker.Dial().Expect("+OK", "SET", "mine", "1")
	fails(t, "in use", "restore", "testdata/format2.backup", "--dir", broker.Dir)
	broker.Kill()
	fails(t, "has data already", "restore", "testdata/format2.backup", "--dir", broker.Dir)
	broker.Restart()
	broker.Dial().Expect(`["mine"]`, "KEYS", "*")
}

func TestAStoppedDirectoryIsReadWithItsJournal(t *testing.T) {
	broker, file := brokertest.Start(t), filepath.Join(t.TempDir(), "backup")
	holdEverything(t, broker.Dial())
	fails(t, "in use", "backup", file, "--dir", broker.Dir)
	broker.Kill()
	succeeds(t, "backup", file, "--dir", broker.Dir)
	expectEverything(t, startRestored(t, file))
	broker.Restart()
	expectEverything(t, broker.Dial())

	empty := t.TempDir()
	fails(t, "has no data", "backup", filepath.Join(empty, "backup"), "--dir", empty)
	expectEmpty(t, empty)
}

func TestRootMakesNoFilesInAnotherUsersStore(t *testing.T) {
	broker := brokertest.Start(t)
	broker.Stop()
	brokertest.Require(t, "root, to give a directory away", os.Chown(filepath.Join(broker.Dir, "broker"), 1, -1))
	fails(t, "run this as that user", "backup", filepath.Join(t.TempDir(), "backup"), "--dir", broker.Dir)
	fails(t, "run this as that user", "restore", "testdata/format2.backup", "--dir", broker.Dir)
}

// holdBacklog fills a list with more than sockets and windows hold, and returns one of its jobs.
func holdBacklog(c *brokertest.Conn, megabytes int) []byte {
	random, job := rand.NewChaCha8([32]byte{}), make([]byte, 16<<10)
	for range megabytes {
		push := []string{"RPUSH", "backlog"}
		for range 64 {
			_, _ = random.Read(job)
			push = append(push, string(job))
		}
		c.Expect("<int>", push...)
	}
	return job
}

func TestDamageIsNotCopied(t *testing.T) {
	broker := brokertest.Start(t)
	job := holdBacklog(broker.Dial(), 1)
	broker.Restart()
	logs, _ := filepath.Glob(filepath.Join(broker.Dir, "broker", "chunks", "*.vlog"))
	slices.Sort(logs)
	contents, err := os.ReadFile(logs[0])
	must(t, err)
	log, err := os.OpenFile(logs[0], os.O_WRONLY, 0)
	must(t, err)
	defer log.Close()
	_, err = log.WriteAt([]byte{^job[0]}, int64(bytes.Index(contents, job)))
	must(t, err)

	older := writeTemp(t, []byte("the last backup"))
	for _, subcommand := range []string{"backup", "export"} {
		fails(t, "damaged", subcommand, older, portFlag(broker))
	}
	left, _ := filepath.Glob(older + "*")
	if kept, _ := os.ReadFile(older); string(kept) != "the last backup" || len(left) != 1 {
		t.Errorf("the file has %.20q, among %q", kept, left)
	}
}

func TestAReaderThatStallsLosesItsSnapshot(t *testing.T) {
	broker := brokertest.Start(t, "--repl-timeout", "3")
	c := broker.Dial()
	holdBacklog(c, 24)
	for _, request := range [][]string{{"SNAPSHOT", "BACKUP"}, {"PSYNC", "?", "-1"}} {
		must(t, broker.Dial().Send(request...))
	}
	c.Expect("+OK", "CONFIG", "SET", "timeout", "1") // which is not for those who are sent data
	brokertest.Await(t, "both clients being dropped", func() bool { return strings.Count(broker.Log(), "within repl-timeout") == 2 })
	brokertest.Await(t, "the end of both transfers", func() bool {
		info := broker.Replication() // on a new connection, since an idle one is closed
		return info["downloads"] == "0" && info["connected_slaves"] == "0"
	})
}

func TestAccessIsChecked(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	broker := brokertest.Start(t, "--requirepass", "secret", "--unixsocket", socket,
		"--user", "archivist", "on", ">pass", "+snapshot|backup", "--user", "worker", "on", ">pass", "~*", "+@all", "-@admin")
	file, port := filepath.Join(t.TempDir(), "backup"), portFlag(broker)
	fails(t, "--password-file", "backup", file, port)
	fails(t, "WRONGPASS", "backup", file, port, "--password", "guess")
	fails(t, "NOPERM", "backup", file, port, "--user", "worker", "--password", "pass")
	fails(t, "NOPERM", "export", file, port, "--user", "archivist", "--password", "pass")
	expectEmpty(t, filepath.Dir(file))

	succeeds(t, "backup", file, "--socket", socket, "--user", "archivist", "--password-file", writeTemp(t, []byte("\uFEFFpass\r\n")))
	byVariable := brokertest.Command(t, "backup", file, port)
	byVariable.Env = append(byVariable.Env, "REDISCLI_AUTH=secret")
	expectRun(t, byVariable, 0)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others may read the file: %v %v", info, err)
	}
}

func TestAServerThatHangsUpAtOnceMayWantTLS(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 1)) // as far as it takes to see that this is no handshake
			conn.Close()
		}
	}()
	fails(t, "give --tls", "backup", "-", "--port", brokertest.PortOf(l.Addr().String()))
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for saying, args := range map[string][]string{
		"name one file":  {"backup"},
		"stopped broker": {"backup", "file", "--dir", "data", "--port", "1"},
		"redis-7.2":      {"export", "file", "--for", "redis-5"},
		"unknown flag":   {"restore", "file", "--force"},
	} {
		expectRun(t, brokertest.Command(t, args...), 2, saying)
	}
}

func TestUnderNohupAHangUpStopsNothing(t *testing.T) {
	broker := brokertest.Start(t)
	value := strings.Repeat("v", 1<<20)
	broker.Dial().Expect("+OK", "SET", "k", value)
	contents, dir := succeeds(t, "backup", "-", portFlag(broker)), t.TempDir()

	restore := brokertest.Command(t, "restore", "-", "--dir", dir)
	restore.Path, restore.Args = brokertest.Program(t, "nohup"), append([]string{"nohup"}, restore.Args...)
	input, err := restore.StdinPipe()
	must(t, errors.Join(err, restore.Start()))
	_, err = input.Write(contents[:len(contents)/2]) // more than a pipe holds, so the work has begun
	must(t, errors.Join(err, restore.Process.Signal(syscall.SIGHUP)))
	_, err = input.Write(contents[len(contents)/2:])
	must(t, errors.Join(err, input.Close(), restore.Wait()))
	brokertest.Start(t, "--dir", dir).Dial().Expect(`"v"*1048576`, "GET", "k")
}
