package rdb_test

import (
	"fmt"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
)

// TestCrossing takes each sample from one server to the other, where it must read as it did before.
func TestCrossing(t *testing.T) {
	server := brokertest.Start(t, "--appendfsync", "no")
	broker := server.Dial()
	redis := brokertest.StartRedis(t, "--appendonly", "no", "--sanitize-dump-payload", "yes").Dial()
	kept := map[string][]string{}
	for _, s := range samples(1, 100, 3000) {
		for _, way := range []struct {
			name     string
			from, to *brokertest.Conn
		}{{"to Redis", broker, redis}, {"from Redis", redis, broker}} {
			s.make(t, way.from)
			way.to.Expect("+OK", "RESTORE", "k", "0", way.from.Do("DUMP", "k").Text, "REPLACE")
			way.to.Expect("1", "COPY", "k", s.name, "REPLACE")
			kept[s.name] = contents(way.from, "k")
			expectSame(t, s.name+" "+way.name, contents(way.to, "k"), kept[s.name])
			expectSame(t, s.name+" in use "+way.name, use(way.to), use(way.from))
		}
	}
	for _, end := range []func(){server.Kill, server.Stop} {
		end()
		server.Restart()
		broker = server.Dial()
		for key, want := range kept {
			expectSame(t, key+", copied and recovered", contents(broker, key), want)
		}
	}
}

// Redis writes a node's entries as they came, so an entry may follow deleted ones with greater IDs.
func TestStreamWhoseLastIDWentBack(t *testing.T) {
	broker, redis := brokertest.Start(t).Dial(), brokertest.StartRedis(t).Dial()
	sample{commands: [][]string{
		words("XADD", "k", "1-0", "f", "v"), words("XADD", "k", "9-0", "f", "v"), words("XDEL", "k", "9-0"),
		words("XSETID", "k", "9-0", "MAXDELETEDID", "1-0"), words("XSETID", "k", "2-0"), words("XADD", "k", "3-0", "f", "v"),
	}}.make(t, redis)
	broker.Expect("+OK", "RESTORE", "k", "0", redis.Do("DUMP", "k").Text)
	expectSame(t, "the stream", contents(broker, "k"), contents(redis, "k"))
	broker.Expect(`"4-0"`, "XADD", "k", "4-0", "f", "v")
	broker.Expect("3", "XTRIM", "k", "MINID", "~", "5")
}

func (s sample) make(t *testing.T, c *brokertest.Conn) {
	t.Helper()
	c.Do("DEL", "k")
	for batch := range slices.Chunk(s.commands, 500) {
		if err := c.SendRaw(brokertest.Encode(batch...)); err != nil {
			t.Fatal(err)
		}
		for _, command := range batch {
			if reply, err := c.Receive(); err != nil || reply.Kind == brokertest.Error {
				t.Fatalf("%.100s: %v %v", brokertest.FormatCommand(command), reply, err)
			}
		}
	}
}

// contents returns all that a key holds.
func contents(c *brokertest.Conn, key string) []string {
	sorted := func(command string) []string { return slices.Sorted(slices.Values(c.Do(command, key).Strings())) }
	switch c.Do("TYPE", key).Text {
	case "string":
		return []string{c.Do("GET", key).Text}
	case "list":
		return c.Do("LRANGE", key, "0", "-1").Strings()
	case "set":
		return sorted("SMEMBERS")
	case "zset":
		return c.Do("ZRANGE", key, "0", "-1", "WITHSCORES").Strings()
	case "hash":
		fields := sorted("HKEYS")
		return slices.Concat(fields, c.Do(append(words("HMGET", key), fields...)...).Strings(),
			c.Do(append(words("HPEXPIRETIME", key, "FIELDS", len(fields)), fields...)...).Strings())
	}
	info := c.Do("XINFO", "STREAM", key, "FULL", "COUNT", "0").Elems
	return flatten(slices.Delete(info, 2, 6)) // without the size of the radix tree
}

// use changes the stream at "k", if it is one, in ways that show what XINFO does not: the order of its
// released entries, its idempotent IDs, and where its nodes end.
func use(c *brokertest.Conn) (outcome []string) {
	if c.Do("TYPE", "k").Text != "stream" {
		return nil
	}
	for _, stream := range c.Do("XREADGROUP", "GROUP", "g", "next", "COUNT", "9", "CLAIM", "0", "STREAMS", "k", ">").Elems {
		for _, entry := range stream.Elems[1].Elems {
			outcome = append(outcome, entry.Elems[0].Text)
		}
	}
	if c.Do("XINFO", "STREAM", "k").Field("pids-tracked").Int() > 0 {
		outcome = append(outcome, c.Do("XADD", "k", "IDMP", "p", "7", "*", "f", "v").Text,
			c.Do("XADD", "k", "IDMPAUTO", "q", "*", "g", "w", "f", "v").Text)
	}
	return append(outcome, c.Do("XTRIM", "k", "MAXLEN", "~", fmt.Sprint(c.Do("XLEN", "k").Int()/2)).Text)
}

func flatten(replies []brokertest.Reply) (texts []string) {
	for _, r := range replies {
		texts = append(append(texts, r.Text), flatten(r.Elems)...)
	}
	return texts
}

func expectSame(t *testing.T, what string, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	around := func(all []string) []string { return all[max(i-3, 0):min(i+3, len(all))] }
	t.Errorf("%s differs at %d:\n got: %.40q\nwant: %.40q", what, i, around(got), around(want))
}
