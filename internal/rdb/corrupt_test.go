package rdb_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// These spell out parts of a payload.

func length(n uint64) string { return string(binary.BigEndian.AppendUint64([]byte{0x81}, n)) }
func str(s string) string    { return length(uint64(len(s))) + s }
func fixed(n uint64) string  { return string(binary.LittleEndian.AppendUint64(nil, n)) }
func key(ms uint64) string   { return string(streams.ID{Ms: ms}.AppendKey(nil)) }

func each(parts ...string) string { return length(uint64(len(parts))) + strings.Join(parts, "") }

func lzf(size uint64, data string) string {
	return "\xc3" + length(uint64(len(data))) + length(size) + data
}

// listpack packs integers from 0 to 127, and strings of up to 16,000 bytes.
func listpack(elements ...any) string {
	var packed []byte
	for _, e := range elements {
		if s, isString := e.(string); !isString {
			packed = append(packed, byte(e.(int)), 1)
		} else if packed = append(append(packed, "\xf0"+fixed(uint64(len(s)))[:4]...), s...); len(s)+5 < 128 {
			packed = append(packed, byte(len(s)+5))
		} else {
			packed = append(packed, byte((len(s)+5)>>7), byte(len(s)+5)|0x80)
		}
	}
	return str(fixed(uint64(len(packed)+7) | uint64(len(elements))<<32)[:6] + string(packed) + "\xff")
}

// stream is the parts of a valid one, for a case to spoil one of.
type stream struct{ nodes, summary, group, pending, consumers, released, settings, producers string }

func node(first uint64, elements ...any) string { return str(key(first)) + listpack(elements...) }
func pending(ms uint64) string                  { return key(ms) + fixed(1000) + "\x01" }
func consumer(name string, keys ...string) string {
	return str(name) + fixed(1000) + fixed(1000) + each(keys...)
}

func streamWith(change func(*stream)) string {
	s := stream{
		nodes:   each(node(1, 2, 0, 1, "f", 0, 2, 0, 0, "v", 4, 2, 1, 0, "w", 4)),
		summary: "\x02\x02\x00\x01\x00\x00\x00\x02", group: "\x01\x01g\x02\x00\x02",
		pending: each(pending(1), pending(2)), consumers: each(consumer("c", key(1))), released: each(key(2)),
		settings: "\x05\x05", producers: each("\x01p" + each("\x01i\x01\x00")),
	}
	change(&s)
	return "\x1b" + s.nodes + s.summary + s.group + s.pending + s.consumers + s.released + s.settings + s.producers + "\x01\x00"
}

func bloomFilter(layers, bits, contents string) string {
	double := "\x04" + fixed(math.Float64bits(0.5))
	return "\x07" + length(0x3016e5a289bef804) + "\x02\x00\x02" + layers + "\x02\x05\x02\x02" +
		"\x02\x09" + double + "\x02\x01" + double + "\x02" + bits + "\x02\x00\x05" + str(contents) + "\x02\x00\x00"
}

// sharedName is a stream of 100 KB whose entries would take 100 MB, since each has its long field name.
func sharedName() string {
	const entries = 127 * 127
	elements := []any{0, 0, 1, strings.Repeat("n", 16_000), 0}
	for i := range entries {
		elements = append(elements, 3, i/127, i%127, 0, 4)
	}
	return "\x1b" + each(node(1, elements...))
}

var unspoilt = []string{streamWith(func(*stream) {}), bloomFilter("\x01", "\x40\x40", "8 bytes.")}

// corrupt has bodies by a part of what the Decoder says about them.
var corrupt = []struct{ why, body string }{
	{"unexpected EOF", ""},
	{"unknown form", "\x63\x01a"},
	{"length is malformed", "\x00\x82aaaaaaaa"},
	{"length is malformed", "\x00\xc4a"},
	{"unexpected EOF", "\x00" + length(1<<29) + "short"},
	{"too long", "\x00" + length(math.MaxUint64)},
	{"unexpected EOF", "\x01" + length(math.MaxUint64) + "\x01a"},
	{"unexpected EOF", "\x12" + length(math.MaxUint64) + "\x02" + listpack()},
	{"unexpected EOF", "\x1b" + length(math.MaxUint64)},

	{"compressed string", "\x00" + lzf(1<<29, "\x00a\xe0\xff\x00")},
	{"compressed string", "\x00" + lzf(2, "\x00a\xe0\xff\x00")},
	{"compressed string", "\x00" + lzf(4, "\x00a\x20\x01")},
	{"compressed string", "\x00" + lzf(6, "\x05ab")},
	{"compressed string", "\x00" + lzf(math.MaxUint64, "\x05ab")},

	{"is empty", "\x01\x00"},
	{"is empty", "\x02\x00"},
	{"is empty", "\x04\x00"},
	{"is empty", "\x05\x00"},
	{"is empty", "\x10" + listpack()},
	{"is empty", "\x12" + each("\x02"+listpack(), "\x02"+listpack())},
	{"is empty", "\x12" + each("\x01\x00")},
	{"is empty", "\x0b" + str(fixed(2))},

	{"is repeated", "\x02" + each("\x011", "\xc0\x01")},
	{"is repeated", "\x14" + listpack(1, "1")},
	{"is repeated", "\x04" + each("\x01f\x01a", "\x01f\x01b")},
	{"is repeated", "\x11" + listpack("m", 1, "m", 2)},
	{"is repeated", "\x19" + fixed(0) + listpack("f", "a", 0, "f", "b", 9)},
	{"not a number", "\x05" + each("\x01m"+fixed(math.Float64bits(math.NaN())))},
	{"not a number", "\x03" + each("\x01m\xfd")},
	{"not a number", "\x11" + listpack("a", 1, "m", "nan")},
	{"not a number", "\x11" + listpack("m", "1x")},
	{"deadline is out of range", "\x18" + fixed(1<<48-1) + each("\x02\x01f\x01v")},
	{"deadline is out of range", "\x18" + fixed(2) + each(length(math.MaxUint64)+"\x01f\x01v")},
	{"in place of a number", "\x19" + fixed(0) + listpack("f", "v", "soon")},

	{"unknown kind", "\x10" + listpack("field")},
	{"unknown kind", "\x12" + each("\x03"+listpack("a"))},
	{"wrong size", "\x14" + str("\x08\x00\x00\x00\x01\x00\x01\x01\xff")},
	{"wrong length", "\x14" + str("\x09\x00\x00\x00\x02\x00\x01\x01\xff")},
	{"wrong length", "\x14" + str("\x0a\x00\x00\x00\x01\x00\x01\x01\xff\xff")},
	{"do not link up", "\x14" + str("\x09\x00\x00\x00\x01\x00\x01\x02\xff")},
	{"ends too early", "\x14" + str("\x0c\x00\x00\x00\x01\x00\xf0\xff\xff\xff\xff\xff")},
	{"do not link up", "\x0a" + str("\x0d\x00\x00\x00\x0a\x00\x00\x00\x01\x00\x01\xf1\xff")},
	{"misplaces", "\x0a" + str("\x0d\x00\x00\x00\x0b\x00\x00\x00\x01\x00\x00\xf1\xff")},
	{"without a value", "\x09" + str("\x01\x01f\xff")},
	{"wrong size", "\x0b" + str(fixed(2|math.MaxUint32<<32)+"\x01\x00")},
	{"out of order", "\x0b" + str(fixed(2|2<<32)+"\x02\x00\x01\x00")},

	{"(MBbloomCF, version 4)", "\x07" + length(0x3016e5a289821404) + "\x00"},
	{"filter is malformed", bloomFilter("\x01", "\x3f", "8 bytes.")},
	{"filter is malformed", bloomFilter("\x01", "\x00", "")},
	{"filter is malformed", bloomFilter(length(1<<32+1), "\x40\x40", "8 bytes.")},

	{"malformed ID", streamWith(func(s *stream) { s.nodes = each(str("short") + listpack()) })},
	{"out of order", streamWith(func(s *stream) { s.nodes = each(node(1, 2, 0, 1, "f", 0, 2, 1, 0, "v", 4, 2, 0, 0, "w", 4)) })},
	{"out of order", streamWith(func(s *stream) { s.nodes = each(node(0, 1, 0, 1, "f", 0, 2, 0, 0, "v", 4)) })},
	{"out of order", streamWith(func(s *stream) { n := node(1, 1, 0, 1, "f", 0, 2, 0, 0, "v", 4); s.nodes = each(n, n) })},
	{"miscounts", streamWith(func(s *stream) { s.nodes = each(node(1, 2, 0, 1, "f", 0, 2, 0, 0, "v", 4)) })},
	{"do not link up", streamWith(func(s *stream) { s.nodes = each(node(1, 1, 0, 1, "f", 0, 2, 0, 0, "v", 5)) })},
	{"without fields", streamWith(func(s *stream) { s.nodes = each(node(1, 1, 0, 1, "f", 0, 0, 0, 0, 0, 4)) })},
	{"miscounts", streamWith(func(s *stream) { s.summary = "\x03\x02\x00\x01\x00\x00\x00\x03" })},
	{"after its last ID", streamWith(func(s *stream) { s.summary = "\x02\x01\x00\x01\x00\x00\x00\x02" })},
	{"ever added", streamWith(func(s *stream) { s.summary = "\x02\x02\x00\x01\x00\x00\x00\x01" })},
	{"negative number", streamWith(func(s *stream) { s.group = "\x01\x01g\x02\x00" + length(1<<63) })},
	{"repeats a consumer group", streamWith(func(s *stream) { s.group = "\x02\x01g\x00\x00\x00\x00\x00\x00\x01g\x02\x00\x02" })},
	{"out of order", streamWith(func(s *stream) { s.pending = each(pending(1), pending(1)) })},
	{"negative time", streamWith(func(s *stream) { s.pending = each(key(1) + fixed(1<<63) + "\x01") })},
	{"has no consumer", streamWith(func(s *stream) { s.consumers = each() })},
	{"has no consumer", streamWith(func(s *stream) { s.released = each() })},
	{"two owners", streamWith(func(s *stream) { s.consumers = each(consumer("a", key(1)), consumer("b", key(1))) })},
	{"two owners", streamWith(func(s *stream) { s.released = each(key(1)) })},
	{"said to be pending", streamWith(func(s *stream) { s.consumers = each(consumer("c", key(1), key(7))) })},
	{"repeats a consumer", streamWith(func(s *stream) { s.consumers = each(consumer("c", key(1)), consumer("c")) })},
	{"out of range", streamWith(func(s *stream) { s.settings = "\x05\x00" })},
	{"repeats an idempotent ID", streamWith(func(s *stream) { s.producers = each("\x01p" + each("\x01i\x01\x00", "\x01i\x02\x00")) })},
}

func seal(body string) string { return string(rdb.Seal([]byte(body))) }

// allocatedBy returns the lesser of two runs, since the store's goroutines allocate too.
func allocatedBy(f func()) uint64 {
	once := func() uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	return min(once(), once())
}

// expectRefusal checks that RESTORE refuses a body, changes and records nothing, and keeps within a
// number of bytes.
func expectRefusal(t *testing.T, l *local, body string, limit uint64) {
	t.Helper()
	l.make(t, sample{commands: [][]string{{"SET", "k", "as before"}}})
	l.Store.Flush()
	batch, payload := l.Store.Latest(), seal(body)
	var err error
	if size := allocatedBy(func() { _, err = l.do("RESTORE", "k", "0", payload, "REPLACE") }); size > limit {
		t.Errorf("%.80q took %d bytes", body, size)
	}
	value, _ := l.do("GET", "k")
	if err == nil || err.Error() != "ERR Bad data format" || !strings.Contains(value, "as before") || l.Store.Latest() != batch {
		t.Errorf("%.80q got %v and left %q", body, err, value)
	}
}

func TestCorruptPayloadsAreRefused(t *testing.T) {
	const little = 4 << 20
	l := openLocal(t)
	for _, body := range unspoilt {
		if _, err := l.do("RESTORE", "k", "0", seal(body), "REPLACE"); err != nil {
			t.Fatalf("%q: %v", body, err)
		}
	}
	for _, c := range corrupt {
		expectRefusal(t, l, c.body, little)
		var err error
		size := allocatedBy(func() {
			d := rdb.NewDecoder(strings.NewReader(c.body), l)
			_, err = d.Value(d.Form())
		})
		if err == nil || !strings.Contains(err.Error(), c.why) || size > little {
			t.Errorf("%.80q: got %v after %d bytes, want %q", c.body, err, size, c.why)
		}
	}
	expectRefusal(t, l, "\x01\x01\x01a\x01b", little) // more items than it says
}

func TestBombsAreRefusedBeforeTheyGoOff(t *testing.T) {
	l := openLocal(t)
	const runs = 4_000_000 // of 264 bytes each
	bomb := "\x01\x01" + lzf(1+264*runs, "\x00a"+strings.Repeat("\xe0\xff\x00", runs))
	expectRefusal(t, l, bomb, 2*uint64(len(bomb)))
	expectRefusal(t, l, sharedName(), 8<<20)
}

// FuzzRestore checks that whatever RESTORE accepts is a sound value: one that can be dumped and
// restored again, and that commands can work on.
func FuzzRestore(f *testing.F) {
	l := openLocal(f)
	for _, c := range corrupt {
		f.Add([]byte(c.body))
	}
	for _, body := range unspoilt {
		f.Add([]byte(body))
	}
	for _, s := range collections("a few", words("a", 1, strings.Repeat("b", 40), -5000, "", 7)) {
		f.Add(encode(f, l, l.make(f, s)))
	}
	older, err := os.ReadFile("testdata/older.txt")
	if err != nil {
		f.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`RESTORE k 0 (".*") =>`).FindAllSubmatch(older, -1) {
		payload, _ := strconv.Unquote(string(match[1]))
		body, err := rdb.Unseal([]byte(payload))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(body)
	}

	f.Fuzz(func(t *testing.T, body []byte) {
		defer l.Store.Work(0)
		defer l.Store.Commit()
		if _, err := l.do("RESTORE", "k", "0", seal(string(body)), "REPLACE"); err != nil {
			return
		}
		for _, command := range workouts[expectRoundTrip(t, l).Kind] {
			_, _ = l.do(strings.Fields(command)...) // it may fail, but not panic
			expectRoundTrip(t, l)
		}
	})
}

var workouts = map[keyspace.Kind][]string{
	keyspace.Bloom: {"BF.INFO k", "BF.MEXISTS k a b"},
	keyspace.Stream: {
		"XINFO STREAM k FULL", "XADD k 3-* f v", "XADD k IDMP p i * f v", "XDEL k 1 2-0", "XPENDING k g - + 9",
		"XREADGROUP GROUP g c COUNT 2 CLAIM 0 STREAMS k >", "XTRIM k MAXLEN ~ 2", "XAUTOCLAIM k g d 0 0",
		"XTRIM k MAXLEN 1 ACKED", "XGROUP DELCONSUMER k g d", "XTRIM k MAXLEN 0 DELREF",
	},
}

func expectRoundTrip(t *testing.T, l *local) keyspace.Entry {
	entry, _ := l.DB.Peek([]byte("k"))
	want := encode(t, l, entry)
	d := rdb.NewDecoder(bytes.NewReader(want), l)
	again, err := d.Value(d.Form())
	if err != nil {
		t.Fatalf("cannot read %q: %v", want, err)
	}
	expectSameEncoding(t, entry.Kind, encode(t, l, again), want)
	return entry
}
