package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// TestFollow has the broker follow a Redis under the differential test's load and a pipelined one, through
// broken links and restarts, and then cut over. BROKER_TEST_REDIS chooses another Redis or a Valkey.
func TestFollow(t *testing.T) {
	t.Parallel()
	first, last := brokertest.EnvRange(t, "FOLLOW_SEEDS", "1-2")
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { followSeed(t, seed) })
	}
}

func followSeed(t *testing.T, seed int) {
	flags := command("--appendonly", "no", "--stream-node-max-entries", []int{100, 3, 10}[seed%3], "--repl-backlog-size", "256mb",
		"--repl-diskless-sync", []string{"no", "yes"}[seed%2], "--repl-diskless-sync-delay", 0)
	// The generators need two servers that agree, so the master has a twin. Its own replica is the witness.
	master, twin, witness := brokertest.StartRedis(t, flags...), brokertest.StartRedis(t, flags...), brokertest.StartRedis(t, flags...)
	broker := brokertest.Start(t, command("--stream-idmp-duration", longestIdmpDuration, [][]string{nil, strained}[seed/2%2])...)
	for _, redis := range []*brokertest.Server{master, twin, witness} {
		redis.Dial().Do(command("CONFIG", "SET", "stream-idmp-duration", longestIdmpDuration)...) // if it has that
	}
	title, admin := fmt.Sprint("FOLLOW_SEEDS=", seed), master.Dial()
	g := &generator{
		pair:     newPair(t, title, 2, twin, master),
		Rand:     rand.New(rand.NewPCG(uint64(seed), 1)),
		families: weighted(chosenFamilies(t)),
	}
	steps := brokertest.EnvInt(t, "FOLLOW_STEPS", 800)
	for range steps {
		g.history.beginStep()
		g.step()
	}
	holdEveryType(admin)
	admin.Do("FUNCTION", "LOAD", "#!lua name=kept\nredis.register_function('one', function() return 1 end)") // if it has that

	witness.Dial().Expect("+OK", "REPLICAOF", brokertest.Host, master.Port())
	awaitReplica(t, witness, "master_link_status", isUp)
	stopFlood := flood(t, master)
	admin.Expect("+OK", "CONFIG", "SET", "rdb-key-save-delay", "2000")
	broker.Dial().Expect("+OK", "REPLICAOF", brokertest.Host, master.Port())
	// Redis keeps some changes to groups to itself, so the two replicas must begin from the same ones.
	awaitReplica(t, broker, "master_link_status", func(status string) bool {
		return isUp(status) || serverField(t, broker, "master_sync_in_progress") == "1"
	})

	for step := range steps {
		g.history.beginStep()
		g.step()
		if step%(steps/4) == steps/8 && step > steps/4 {
			awaitReplica(t, broker, "master_link_status", isUp)
			oneOf(g, broker.Kill, broker.Kill, broker.Stop)()
			broker.Restart()
		} else if step == steps/2 {
			admin.Do("CLIENT", "KILL", "TYPE", "replica")
		}
	}
	holdEveryType(admin)
	stopFlood()
	admin.Do("SET", "last", "write")
	offset := serverField(t, master, "master_repl_offset")
	for _, replica := range []*brokertest.Server{broker, witness} {
		awaitOffset(t, replica, offset)
	}
	admin.Expect("2", "WAIT", "2", "0")
	if syncs := strings.Count(broker.Log(), `"full_sync":true`); syncs != 1 {
		t.Errorf("the broker took %d full syncs:\n%s", syncs, broker.Log())
	}

	broker.Dial().Expect("+OK", "REPLICAOF", "NO", "ONE")
	broker.Kill()
	broker.Restart()
	var derived []string // by rules that differ from version to version, once a client has set their inputs
	if ours, theirs := serverField(t, broker, "redis_version"), serverField(t, master, "redis_version"); ours[:3] != theirs[:3] {
		derived = []string{"entries-read", "lag"}
	}
	compareCopies(newPair(t, title+", against a replica", 2, broker, witness), 0, 15, derived)
	// Redis does not pass on all that the generators do, such as a read of pending entries, to any replica.
	compareCopies(newPair(t, title+", against the master", 2, broker, master), plainDB, plainDB+1, nil)
	broker.Dial().Expect("+OK", "SET", "first", "write")
}

// plainDB and the one after it are left alone by the generators.
const plainDB = 13

// holdEveryType adds the small and the large form of each type.
func holdEveryType(c *brokertest.Conn) {
	c.Do(command("SELECT", plainDB)...)
	for _, size := range []int{3, 600} {
		key := func(name string) string { return fmt.Sprint("kept:", name, ":", size) }
		c.Do("XGROUP", "CREATE", key("stream"), "g", "0", "MKSTREAM")
		for i := range size {
			c.Do(command("APPEND", key("string"), filler(i, 100))...)
			c.Do(command("RPUSH", key("list"), filler(i, 100))...)
			c.Do(command("SADD", key("set"), filler(i, 20))...)
			c.Do(command("SADD", key("numbers"), i)...)
			c.Do(command("ZADD", key("zset"), i, filler(i, 20))...)
			c.Do(command("HSET", key("hash"), i, filler(i, 20))...)
			c.Do(command("PFADD", key("sketch"), i)...)
			c.Do(command("XADD", key("stream"), "*", "n", i)...)
		}
		c.Do("XREADGROUP", "GROUP", "g", "ann", "STREAMS", key("stream"), ">")
		c.Do("COPY", key("hash"), key("timed"))
		c.Do(command("HPEXPIREAT", key("timed"), farFuture, "FIELDS", 1, 1)...) // if it has that
		c.Do(command("PEXPIREAT", key("set"), farFuture)...)
	}
}

// flood pipelines jobs and transactions until the result is called.
func flood(t *testing.T, master *brokertest.Server) (stop func()) {
	conn, stopping, stopped := master.Dial(), make(chan struct{}), make(chan error)
	conn.Expect("+OK", command("SELECT", plainDB+1)...)
	go func() {
		for i := 0; ; i++ {
			round := [][]string{
				command("LPUSH", "flood:jobs", i, payload(i)), command("LMOVE", "flood:jobs", "flood:taken", "RIGHT", "LEFT"),
				command("MULTI"), command("INCR", "flood:count"), command("XADD", "flood:log", "MAXLEN", "~", 500, "*", "n", i), command("EXEC"),
				command("LTRIM", "flood:jobs", 0, 500), command("LTRIM", "flood:taken", 0, 500),
			}
			_ = conn.SendRaw(brokertest.Encode(slices.Repeat(round, 4)...)) // if that fails, so does Receive
			var err error
			for range 4 * len(round) {
				_, err = conn.Receive()
			}
			select {
			case <-stopping:
				stopped <- err
				return
			case <-t.Context().Done():
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	return func() {
		close(stopping)
		if err := <-stopped; err != nil {
			t.Fatal(err)
		}
	}
}

func serverField(t *testing.T, server *brokertest.Server, name string) string {
	conn := server.Dial()
	defer conn.Close()
	value, err := conn.Info("default", name)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func awaitReplica(t *testing.T, replica *brokertest.Server, name string, reached func(value string) bool) {
	t.Helper()
	conn := replica.Dial()
	defer conn.Close()
	err := brokertest.Poll(func() (bool, error) {
		if halted, _ := conn.Info("replication", "master_link_halted"); halted == "1" {
			return false, errors.New("the link has halted")
		}
		value, err := conn.Info("replication", name)
		return reached(value), err
	})
	if err != nil {
		t.Fatalf("waiting for %s: %v\n%s", name, err, conn.Do("INFO", "replication").Text)
	}
}

func isUp(status string) bool { return status == "up" }

func awaitOffset(t *testing.T, replica *brokertest.Server, offset string) {
	t.Helper()
	number := func(text string) int {
		n, _ := strconv.Atoi(text)
		return n
	}
	awaitReplica(t, replica, "slave_repl_offset", func(value string) bool { return number(value) >= number(offset) })
}

// compareCopies compares all keys of some databases, but for some fields of XINFO.
func compareCopies(p *pair, firstDB, lastDB int, ignored []string) {
	ignored = append(ignored, "active-time")               // when the command reached that server
	p.normalizers["ZRANGE"] = func(_ []string, r *reply) { // older versions write scores with more digits
		for i := 1; i < len(r.Elems); i += 2 {
			score, _ := strconv.ParseFloat(r.Elems[i].Text, 64)
			r.Elems[i].Text = fmt.Sprint(score)
		}
	}
	for db := firstDB; db <= lastDB; db++ {
		p.on(inspectorConn, "SELECT", db)
		for _, key := range p.on(inspectorConn, "KEYS", "*").Strings() {
			p.history.beginStep()
			kind := p.on(inspectorConn, "TYPE", key).Text
			p.on(inspectorConn, "PTTL", key)
			compareIfKnown(p, nil, "PEXPIRETIME", key)
			if dump := compareIfKnown(p, ignored, dumpCommand(kind, key)); kind == "hash" {
				compareIfKnown(p, nil, "HPEXPIRETIME", key, "FIELDS", len(dump.Elems)/2, fieldNames(dump))
			}
		}
	}
	compareIfKnown(p, nil, "FUNCTION", "LIST", "WITHCODE")
}

func fieldNames(hash reply) (names []string) {
	for pair := range slices.Chunk(hash.Strings(), 2) {
		names = append(names, pair[0])
	}
	return names
}

// compareIfKnown is for a command, and for fields of its reply, that an older Redis may not have.
func compareIfKnown(p *pair, ignored []string, parts ...any) reply {
	args := command(parts...)
	want, _ := p.redis.conns[inspectorConn].Do(args...)
	if strings.HasPrefix(want.Text, "ERR unknown command") {
		return want
	}
	return p.compare(inspectorConn, args, func(s side) (reply, error) {
		got, err := s.conns[inspectorConn].Do(args...)
		if args[0] == "XINFO" {
			got = fieldsLike(got, want, ignored)
		}
		return p.normalize(args, got), err
	})
}

// fieldsLike returns those fields of a stream, a group or a consumer that the model has.
func fieldsLike(r, model reply, ignored []string) reply {
	kept := reply{Kind: r.Kind}
	for field := range slices.Chunk(model.Elems, 2) {
		name, value := field[0].Text, r.Field(field[0].Text)
		if slices.Contains(ignored, name) {
			continue
		}
		if name == "groups" || name == "consumers" {
			value.Elems = slices.Clone(value.Elems)
			for i := range min(len(value.Elems), len(field[1].Elems)) {
				value.Elems[i] = fieldsLike(value.Elems[i], field[1].Elems[i], ignored)
			}
		}
		kept.Elems = append(kept.Elems, field[0], value)
	}
	return kept
}
