package keyspace_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// session is a connection that pipelines.
type session struct {
	*brokertest.Conn
	t *testing.T
}

func startSession(t *testing.T) session {
	return session{brokertest.Start(t, "--appendfsync", "no", "--enable-debug-command", "yes").Dial(), t}
}

// each sends a command for every number below count, and returns the replies.
func (s session) each(count int, command func(n int) string) []brokertest.Reply {
	s.t.Helper()
	commands, replies := make([][]string, count), make([]brokertest.Reply, count)
	for n := range commands {
		commands[n] = strings.Fields(command(n))
	}
	err := s.SendRaw(brokertest.Encode(commands...))
	for n := 0; n < count && err == nil; n++ {
		replies[n], err = s.Receive()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return replies
}

func (s session) figure(section, name string) int {
	s.t.Helper()
	text, err := s.Info(section, name)
	if err != nil {
		s.t.Fatal(err)
	}
	n, _ := strconv.Atoi(text)
	return n
}

func (s session) used() int { return s.figure("memory", "used_memory") }

func (s session) count(prefix string) int { return len(s.Do("KEYS", prefix+"*").Elems) }

// limit sets maxmemory, and waits until the keys fit.
func (s session) limit(bytes int) {
	s.t.Helper()
	s.Expect("+OK", "CONFIG", "SET", "maxmemory", strconv.Itoa(bytes))
	if err := brokertest.Poll(func() (bool, error) { return s.used() <= bytes, nil }); err != nil {
		s.t.Fatal(err)
	}
}

func TestEachPolicyEvictsTheKeysThatItShould(t *testing.T) {
	const keys = 2000
	s := startSession(t)
	s.Expect("+OK", "SET", "sample", "v")
	payload := s.Do("DUMP", "sample").Text
	for _, policy := range []string{
		"allkeys-lru", "allkeys-lrm", "allkeys-lfu", "allkeys-random",
		"volatile-lru", "volatile-lrm", "volatile-lfu", "volatile-random", "volatile-ttl",
	} {
		s.Expect("+OK", "FLUSHALL")
		s.Expect("+OK", "CONFIG", "SET", "maxmemory", "0", "maxmemory-policy", policy)
		unused := []string{"IDLETIME", "1000"}
		if strings.HasSuffix(policy, "lfu") {
			unused = []string{"FREQ", "0"}
		}
		s.each(keys, func(n int) string { return fmt.Sprintf("SET lasting:%d v", n) })
		s.each(keys, func(n int) string { return fmt.Sprintf("SET hot:%d v EX 20000", n) })
		before := s.used()
		for n := range keys {
			s.Expect("+OK", append([]string{"RESTORE", fmt.Sprint("cold:", n), "10000000", payload}, unused...)...)
		}
		s.limit((before + s.used()) / 2)

		lasting, hot, cold := s.count("lasting:"), s.count("hot:"), s.count("cold:")
		gone, wrong := 3*keys-lasting-hot-cold, 2*keys-lasting-hot
		switch {
		case gone < keys*4/10 || gone > keys*7/10:
			t.Errorf("%s evicted %d keys to free the room of %d", policy, gone, keys/2)
		case strings.HasPrefix(policy, "volatile") && lasting != keys:
			t.Errorf("%s evicted %d keys without a deadline", policy, keys-lasting)
		case strings.HasSuffix(policy, "random") != (wrong > gone/5), policy == "volatile-ttl" && wrong > 0:
			t.Errorf("%s evicted %d cold keys and %d others", policy, keys-cold, wrong)
		}
	}
}

func TestACacheStaysWithinItsLimit(t *testing.T) {
	const limit, largestWrite = 300_000, 6000
	s := startSession(t)
	s.Expect("+OK", "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	s.limit(limit)
	for _, reply := range s.each(10_000, func(n int) string {
		return fmt.Sprint([]string{"SET s", "HSET h", "ZADD z"}[n%3], n, []string{" ", " f ", " 1 "}[n%3], strings.Repeat("x", 1+n*n%1500))
	}) {
		if reply.Kind == brokertest.Error {
			t.Fatal(reply)
		}
	}
	if peak := s.figure("memory", "used_memory_peak"); peak < limit || peak > limit+largestWrite {
		t.Errorf("the peak is %d bytes with a limit of %d", peak, limit)
	}
}

func TestABacklogDoesNotCountAgainstMaxmemory(t *testing.T) {
	s, job := startSession(t), strings.Repeat("x", 1000)
	s.limit(100_000)
	s.each(1000, func(int) string { return "RPUSH jobs " + job })
	s.each(1000, func(int) string { return "XADD log * job " + job })
	s.Expect("1000", "LLEN", "jobs")
	s.Expect("1000", "XLEN", "log")
}

func TestMemoryReturnsToWhereItWasOnceAllKeysAreDeleted(t *testing.T) {
	s, random := startSession(t), rand.New(rand.NewPCG(1, 0))
	empty := s.used()
	for round := range 4 {
		s.each(3000, func(n int) string {
			templates := []string{
				"SET s# $", "APPEND s# $", "RPUSH l# $", "LPOP l#", "HSET h# f% $", "HDEL h# f%", "HEXPIRE h# 1000 FIELDS 1 f%", "SADD e# $", "SPOP e#",
				"ZADD z# 1 $", "ZPOPMIN z#", "XADD x# * f $", "EXPIRE h# 1000", "RENAME h# z#", "COPY e# l# REPLACE", "MOVE l# 1", "DEL z# s#", "SWAPDB 0 1",
			}
			return strings.NewReplacer("#", strconv.Itoa(random.IntN(40)), "%", strconv.Itoa(random.IntN(9)),
				"$", strconv.Itoa(n)+strings.Repeat("x", random.IntN(400))).Replace(templates[random.IntN(len(templates))])
		})
		if round%2 == 1 {
			s.Expect("+OK", "DEBUG", "RELOAD")
		}
		used, sum := s.used(), empty
		for _, db := range []string{"1", "0"} {
			s.Expect("+OK", "SELECT", db)
			for _, key := range s.Do("KEYS", "*").Strings() {
				sum += int(s.Do("MEMORY", "USAGE", key).Int())
				_, cold, _ := strings.Cut(s.Do("DEBUG", "OBJECT", key).Text, "cold_bytes:")
				bytes, _ := strconv.Atoi(cold)
				sum -= bytes
				s.Expect("1", "DEL", key)
			}
		}
		// The rest is pages and alarms, which belong to no key.
		if used < sum || used > sum+sum/100 {
			t.Errorf("used_memory was %d, and the keys added up to %d", used, sum)
		}
		if left := s.used(); left != empty {
			t.Fatalf("%d bytes are in use without keys, and were %d at first", left, empty)
		}
	}
}
