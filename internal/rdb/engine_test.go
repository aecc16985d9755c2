package rdb_test

import (
	"testing"

	"example.org/broker/internal/enginetest"
	"example.org/broker/keyspace"
)

type local struct{ *enginetest.Engine }

func openLocal(tb testing.TB) *local { return &local{enginetest.Open(tb)} }

// do returns a command's reply as it would be sent.
func (l *local) do(args ...string) (string, error) {
	var words [][]byte
	for _, arg := range args {
		words = append(words, []byte(arg))
	}
	err := l.Try(words)
	return l.LastReply(), err
}

// make leaves a sample at "k", and returns its entry.
func (l *local) make(tb testing.TB, s sample) keyspace.Entry {
	for _, args := range append([][]string{{"DEL", "k"}}, s.commands...) {
		if _, err := l.do(args...); err != nil {
			tb.Fatalf("%s: %v", s.name, err)
		}
	}
	entry, _ := l.DB.Peek([]byte("k"))
	return entry
}
