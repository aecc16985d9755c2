package hashes_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"example.org/broker/internal/enginetest"
)

type bare struct {
	testing.TB
	*enginetest.Engine
}

func openBare(tb testing.TB) *bare { return &bare{tb, enginetest.Open(tb)} }

// do returns the lines of the reply, with spaces between them.
func (b *bare) do(format string, args ...any) string {
	b.Run(bytes.Fields(fmt.Appendf(nil, format, args...)))
	return strings.Join(strings.Fields(b.LastReply()), " ")
}

func (b *bare) expect(line, want string) {
	b.Helper()
	if got := b.do("%s", line); got != want {
		b.Errorf("%s answered %q, want %q", line, got, want)
	}
}

// addOverdue gives the hash h the fields 0, 1, ... with the value 7, and lets their deadline pass.
func (b *bare) addOverdue(count int) {
	for n := range count {
		b.do("HSETEX h PX 10 FIELDS 1 %d 7", n)
	}
	b.Keyspace.Now += 11
}

func TestNoCommandSeesAnOverdueField(t *testing.T) {
	b := openBare(t)
	for _, size := range []int{1, 600} {
		for line, want := range map[string]string{
			"HGET h 0":                  "$-1",
			"HMGET h 0 0":               "*2 $-1 $-1",
			"HEXISTS h 0":               ":0",
			"HSTRLEN h 0":               ":0",
			"HGETALL h":                 "*0",
			"HSCAN h 0 COUNT 1000":      "*2 $1 0 *0",
			"HRANDFIELD h":              "$-1",
			"HRANDFIELD h -3":           "*0",
			"HSET h 0 1":                ":1",
			"HSETNX h 0 1":              ":1",
			"HSETEX h FXX FIELDS 1 0 1": ":0",
			"HDEL h 0":                  ":0",
			"HINCRBY h 0 1":             ":1",
			"HINCRBYFLOAT h 0 1":        "$1 1",
			"HGETDEL h FIELDS 1 0":      "*1 $-1",
			"HGETEX h FIELDS 1 0":       "*1 $-1",
			"HTTL h FIELDS 1 0":         "*1 :-2",
			"HPERSIST h FIELDS 1 0":     "*1 :-2",
			"HEXPIRE h 100 FIELDS 1 0":  "*1 :-2",
		} {
			b.do("DEL h")
			b.addOverdue(size)
			b.expect(line, want)
		}
	}
}

func TestAHashEndsWithItsLastFieldThoughTheCommandMakesANewOne(t *testing.T) {
	b := openBare(t)
	b.addOverdue(1)
	b.do("EXPIRE h 1000")
	b.expect("HSETEX h KEEPTTL FIELDS 1 0 new", ":1")
	b.expect("HTTL h FIELDS 1 0", "*1 :-1")
	b.expect("TTL h", ":-1")
}

func TestManyFieldsExpireInSmallSteps(t *testing.T) {
	const fields, mostInAStep = 20_000, 500
	b := openBare(t)
	b.addOverdue(fields)
	for stats := &b.Keyspace.Stats; b.Keyspace.NextExpiry() != 0; {
		before := stats.ExpiredSubkeys
		if b.Keyspace.ExpireSome(); stats.ExpiredSubkeys-before > mostInAStep {
			t.Fatalf("one step deleted %d fields", stats.ExpiredSubkeys-before)
		}
	}
	if b.expect("EXISTS h", ":0"); b.Keyspace.Stats.ExpiredSubkeys != fields {
		t.Errorf("counted %d expired fields", b.Keyspace.Stats.ExpiredSubkeys)
	}
}

// BenchmarkCommands runs each command with 100,000 different numbers in place of the #.
func BenchmarkCommands(b *testing.B) {
	const distinct = 100_000
	for _, line := range []string{
		"HSET user:# name alice age 30", "HINCRBY user:# age 1", "HGET user:# age", "HGETALL user:#",
		"HSETEX session:# EX 1000 FIELDS 1 token secret", "HSET large # value", "HGET large #", "HSCAN large 0",
	} {
		b.Run(strings.ReplaceAll(line, " ", "_"), func(b *testing.B) {
			e, calls := openBare(b), make([][][]byte, distinct)
			for n := range calls {
				e.do("HSET user:%d name alice age 30", n)
				e.do("HSET large %d value", n)
				calls[n] = bytes.Fields([]byte(strings.ReplaceAll(line, "#", fmt.Sprint(n))))
			}
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				e.Run(calls[n%distinct])
				if n%64 == 0 {
					e.Store.Commit()
				}
			}
		})
	}
}
