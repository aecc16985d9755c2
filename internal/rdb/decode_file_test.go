package rdb_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// collector is a Sink that stores nothing, and keeps the values that are whole.
type collector struct {
	*local
	entries []keyspace.Entry
	steps   int
}

func (c *collector) Put(_ int, _ []byte, entry keyspace.Entry, whole bool) error {
	if whole {
		entry.Value = bytes.Clone(entry.Value)
		c.entries = append(c.entries, entry)
	} else {
		c.steps++
	}
	return nil
}

func (*collector) AddLibrary([]byte) error { return nil }

func realFiles(tb testing.TB) (files [][]byte) {
	paths, _ := filepath.Glob("../cli/testdata/import/*-*.rdb")
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		tb.Fatal("there are no sample files")
	}
	return files
}

func TestAFileIsReadToItsEndAndNoFurther(t *testing.T) {
	l := openLocal(t)
	for _, file := range realFiles(t) {
		r, sink := bufio.NewReader(iotest.HalfReader(io.MultiReader(bytes.NewReader(file), strings.NewReader("rest")))), &collector{local: l}
		_, err := rdb.ReadFile(r, sink)
		if rest, _ := io.ReadAll(r); err != nil || string(rest) != "rest" || len(sink.entries) != 21 {
			t.Errorf("%.9s: %v, %d keys, and then %q", file, err, len(sink.entries), rest)
		}
	}
}

func TestNoShortenedOrAlteredFilePasses(t *testing.T) {
	l := openLocal(t)
	read := func(file []byte) error {
		_, err := rdb.ReadFile(bufio.NewReader(bytes.NewReader(file)), &collector{local: l})
		return err
	}
	for _, file := range realFiles(t) {
		for i := len("REDIS0009"); i < len(file); i++ {
			if err := read(file[:i]); !errors.Is(err, rdb.ErrTruncated) {
				t.Fatalf("%.9s, cut at %d: %v", file, i, err)
			}
			altered := bytes.Clone(file)
			if altered[i] ^= 1 << (i % 8); read(altered) == nil {
				t.Fatalf("%.9s passes with a bit flipped at %d", file, i)
			}
		}
	}
}

func TestLongListsAndStreamsComeInSteps(t *testing.T) {
	l := openLocal(t)
	for _, add := range [][]string{{"RPUSH", "k"}, {"XADD", "k", "*", "f"}} {
		var s sample
		for i := range 300 {
			s.commands = append(s.commands, append(add[:len(add):len(add)], strings.Repeat(string(rune('a'+i%26)), 10_000)))
		}
		value := encode(t, l, l.make(t, s))
		file := "REDIS0014" + string(value[:1]) + "\x01k" + string(value[1:]) + "\xff" + strings.Repeat("\x00", 8)
		sink := &collector{local: l}
		if _, err := rdb.ReadFile(bufio.NewReader(strings.NewReader(file)), sink); err != nil || sink.steps < 10 {
			t.Fatalf("%s: %v, in %d steps", add[0], err, sink.steps)
		}
		expectSameEncoding(t, sink.entries[0].Kind, encode(t, l, sink.entries[0]), value)
	}
}

func TestAStreamOfDeadLettersIsKnownInAFile(t *testing.T) {
	l := openLocal(t)
	add := strings.Fields("XADD k * f v dead:origin s dead:id 1-0 dead:group g dead:deliveries 1")
	value := encode(t, l, l.make(t, sample{commands: [][]string{add}}))
	file := "REDIS0014" + string(value[:1]) + "\x01k" + string(value[1:]) + "\xff" + strings.Repeat("\x00", 8)
	sink := &collector{local: l}
	if _, err := rdb.ReadFile(bufio.NewReader(strings.NewReader(file)), sink); err != nil {
		t.Fatal(err)
	}
	if !sink.entries[0].Object.(*streams.Stream).HoldsDeadLetters() {
		t.Error("any pattern may trim it")
	}
}

func TestValkeysPayloadWithFieldDeadlinesIsRestored(t *testing.T) {
	const payload = "\x16\x02\x01a\x01b\xff\x9frN\x18\t\x00\x00\x01c\x01d\xff\xff\xff\xff\xff\xff\xff\xffP\x00\xfa\x92\xae\xf5\xa6dy#"
	l := openLocal(t)
	if _, err := l.do("RESTORE", "h", "0", payload); err != nil {
		t.Fatal(err)
	}
	if got, _ := l.do("HPEXPIRETIME", "h", "FIELDS", "2", "a", "c"); got != "*2\r\n:9999999999999\r\n:-1\r\n" {
		t.Errorf("the deadlines are %q", got)
	}
}

// FuzzFile wants no panic, and only values that can be written again.
func FuzzFile(f *testing.F) {
	l := openLocal(f)
	for _, file := range realFiles(f) {
		f.Add(append(file[:len(file)-8], make([]byte, 8)...)) // without a checksum
	}
	f.Add([]byte("REDIS0003\xfd\x01\x02\x03\x04\xf8\x05\xf9\x01\x01\x01k\x00\xf4\x01\x02\x03\xff"))
	f.Add([]byte("REDIS0004\xf7\x01\x02\x02\x03abcd\x05\x01s\x00\x07\x01k\x01\x04abcdefgh\x00\xff"))
	f.Fuzz(func(t *testing.T, file []byte) {
		sink := &collector{local: l}
		_, _ = rdb.ReadFile(bufio.NewReaderSize(bytes.NewReader(file), 64), sink)
		for _, entry := range sink.entries {
			encode(t, l, entry)
		}
	})
}
