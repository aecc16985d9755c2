package rdb_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
)

func encode(tb testing.TB, l *local, entry keyspace.Entry) []byte {
	var body bytes.Buffer
	e := rdb.NewEncoder(&body, l)
	e.Value(entry)
	if err := e.Flush(); err != nil {
		tb.Fatal(err)
	}
	return body.Bytes()
}

// expectSameEncoding compares values by their encodings, of which only the length is settled for hashes and sets.
func expectSameEncoding(tb testing.TB, kind keyspace.Kind, got, want []byte) {
	tb.Helper()
	if unordered := kind == keyspace.Hash || kind == keyspace.Set; len(got) != len(want) || !unordered && !bytes.Equal(got, want) {
		tb.Errorf("the value came back as\n%.200q, not\n%.200q", got, want)
	}
}

func TestKeysAndValuesPassThroughAStream(t *testing.T) {
	l, all := openLocal(t), samples(1, 300)
	var file bytes.Buffer
	var encoded [][]byte
	e := rdb.NewEncoder(&file, l)
	for _, s := range all {
		entry := l.make(t, s)
		e.Pair([]byte(s.name), entry)
		encoded = append(encoded, encode(t, l, entry))
	}
	if err := e.Flush(); err != nil {
		t.Fatal(err)
	}

	d := rdb.NewDecoder(iotest.HalfReader(&file), l)
	for i, s := range all {
		key, entry, err := d.Pair(d.Form())
		if err != nil || string(key) != s.name {
			t.Fatalf("got %q and %v for %q", key, err, s.name)
		}
		expectSameEncoding(t, entry.Kind, encode(t, l, entry), encoded[i])
	}
	if _, _, err := d.Pair(d.Form()); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("after the end: %v", err)
	}
}

type measuringWriter struct{ total, largest int }

func (w *measuringWriter) Write(b []byte) (int, error) {
	w.total, w.largest = w.total+len(b), max(w.largest, len(b))
	return len(b), nil
}

func TestEncoderHoldsLittleOfALargeValue(t *testing.T) {
	l := openLocal(t)
	var items []string
	for i := range 20_000 {
		items = append(items, words(1<<40+i)...)
	}
	for _, s := range collections("many", items) {
		var w measuringWriter
		e := rdb.NewEncoder(&w, l)
		e.Value(l.make(t, s))
		if err := e.Flush(); err != nil || w.total < 250<<10 || w.largest > 80<<10 {
			t.Errorf("%s: wrote %d bytes, %d of them at once: %v", s.name, w.total, w.largest, err)
		}
	}
}

func TestErrorsOfTheTransportComeThrough(t *testing.T) {
	l, broken := openLocal(t), errors.New("broken")
	for _, s := range collections("a few", words("a", 1, "b", 2, "c")) {
		entry := l.make(t, s)
		body := encode(t, l, entry)
		for cut := range body {
			d := rdb.NewDecoder(io.MultiReader(bytes.NewReader(body[:cut]), iotest.ErrReader(broken)), l)
			if _, err := d.Value(d.Form()); !errors.Is(err, broken) {
				t.Fatalf("%s cut at %d: %v", s.name, cut, err)
			}
		}
		r, w := io.Pipe()
		r.CloseWithError(broken)
		e := rdb.NewEncoder(w, l)
		if e.Value(entry); !errors.Is(e.Flush(), broken) {
			t.Errorf("%s: the writer's error is lost", s.name)
		}
	}
}
