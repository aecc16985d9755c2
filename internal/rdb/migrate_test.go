package rdb_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func migrateTo(address string, args ...any) []string {
	host, port, _ := net.SplitHostPort(address)
	return append(words("MIGRATE", host, port), words(args...)...)
}

const patience = 60_000 // in milliseconds

func TestMigrateToRedisAndBack(t *testing.T) {
	ours, theirs := brokertest.Start(t), brokertest.StartRedis(t)
	broker, redis := ours.Dial(), theirs.Dial()
	keys, set := []any{"", 0, patience, "KEYS", "missing", "large"}, words("MSET", "large", noise(3<<20))
	for i := range 600 {
		keys, set = append(keys, i), append(set, words(i, i)...)
	}
	broker.Expect("+OK", set...)
	broker.Expect("1", "EXPIRE", "7", "1000")

	broker.Expect("+OK", migrateTo(theirs.Addr, keys...)...)
	broker.Expect("0", "DBSIZE")
	redis.Expect("601", "DBSIZE")
	broker.Expect("+NOKEY", migrateTo(theirs.Addr, keys...)...)

	redis.Expect("+OK", migrateTo(ours.Addr, keys...)...)
	broker.Expect("601", "DBSIZE")
	broker.Expect("900..1000", "TTL", "7")
	expectSame(t, "the large value", contents(broker, "large"), []string{noise(3 << 20)})
}

func TestMigrateDeletesOnlyWhatWasConfirmed(t *testing.T) {
	source, target := brokertest.Start(t), brokertest.Start(t)
	from, to := source.Dial(), target.Dial()
	from.Expect("+OK", "MSET", "a", "1", "b", "2", "c", "3")
	to.Expect("+OK", "SELECT", "3")
	to.Expect("+OK", "SET", "b", "taken")

	from.Expect("/^ERR Target instance replied with error: BUSYKEY/", migrateTo(target.Addr, "", 3, patience, "KEYS", "a", "b", "c")...)
	to.Expect(`["1" "taken" "3"]`, "MGET", "a", "b", "c")
	from.Expect("+OK", migrateTo(target.Addr, "b", 3, patience, "COPY", "REPLACE")...)
	to.Expect(`"2"`, "GETDEL", "b")

	source.Kill()
	source.Restart()
	source.Dial().Expect(`[nil "2" nil]`, "MGET", "a", "b", "c")
	to.Expect("0", "EXISTS", "b") // recovery sent nothing
}

func TestMigrateSignsInEachTime(t *testing.T) {
	target := brokertest.StartRedis(t, "--requirepass", "secret")
	from, to := brokertest.Start(t).Dial(), target.Dial()
	to.Expect("+OK", "AUTH", "secret")
	to.Expect("+OK", "ACL", "SETUSER", "mover", "on", ">other", "~*", "+@all")
	from.Expect("+OK", "MSET", "a", "1", "b", "2", "c", "3")

	from.Expect("+OK", migrateTo(target.Addr, "a", 0, patience, "AUTH", "secret")...)
	from.Expect("/NOAUTH/", migrateTo(target.Addr, "b", 0, patience)...)
	from.Expect("/WRONGPASS/", migrateTo(target.Addr, "b", 0, patience, "AUTH", "wrong")...)
	from.Expect("/out of range/", migrateTo(target.Addr, "b", 99, patience, "AUTH", "secret")...)
	from.Expect("+OK", migrateTo(target.Addr, "c", 0, patience, "AUTH2", "mover", "other")...)
	from.Expect(`["b"]`, "KEYS", "*")
	to.Expect(`["1" nil "3"]`, "MGET", "a", "b", "c")
}

func TestMigrateKeepsItsConnectionAndReplacesAClosedOne(t *testing.T) {
	target := brokertest.StartRedis(t)
	from, to := brokertest.Start(t).Dial(), target.Dial()
	from.Expect("+OK", "MSET", "a", "1", "b", "2", "c", "3")
	from.Expect("+OK", migrateTo(target.Addr, "a", 0, patience)...)
	from.Expect("+OK", migrateTo(target.Addr, "b", 0, patience)...)
	to.Expect("1", "CLIENT", "KILL", "TYPE", "normal")
	from.Expect("+OK", migrateTo(target.Addr, "c", 0, patience)...)
	to.Expect("3", "DBSIZE")
}

func TestMigrateKeepsTheKeyIfTheTargetFails(t *testing.T) {
	from := brokertest.Start(t).Dial()
	from.Expect("+OK", "SET", "k", "v")
	for _, answer := range []string{"", "+OK\r\n", "+OK\r\n+QUEUED\r\n", "+OK\r\n" + strings.Repeat("-", 1<<16)} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
				fmt.Fprint(conn, answer)
				_, _ = bufio.NewReader(conn).Discard(1 << 20) // until the broker hangs up
			}
		}()
		from.Expect("/^IOERR/", migrateTo(listener.Addr().String(), "k", 0, 50)...)
		listener.Close()
	}
	from.Expect(`"v"`, "GET", "k")
}
