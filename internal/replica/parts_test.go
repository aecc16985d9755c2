package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/resp"
)

func TestTheSpoolTakesAllWithoutAReaderAndKeepsTheOrder(t *testing.T) {
	data := make([]byte, spoolMemory+spoolFileSize+3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	dir := t.TempDir()
	s, read := newSpool(dir, func() int64 { return 1 << 40 }), new(bytes.Buffer)
	for piece := range slices.Chunk(data, 100_000) {
		s.put(piece)
		if _, err := io.CopyN(read, s, 10); err != nil {
			t.Fatal(err)
		}
	}
	if names, _ := os.ReadDir(dir); len(names) > 0 || len(s.files) != 2 || s.memory.Len() > spoolMemory+100_000 {
		t.Errorf("it has %d bytes in memory and %d files, with the names %v", s.memory.Len(), len(s.files), names)
	}
	s.end(errHungUp)
	if _, err := io.Copy(read, s); !errors.Is(err, errHungUp) || !bytes.Equal(read.Bytes(), data) || len(s.files) > 0 {
		t.Errorf("%v after %d of %d bytes, with %d files left", err, read.Len(), len(data), len(s.files))
	}
}

func TestWithoutADiskToSpareTheSpoolsWriterWaits(t *testing.T) {
	expectWriterWaits(t, newSpool("/no/such/directory", func() int64 { return 1 << 40 }))
	expectWriterWaits(t, newSpool(t.TempDir(), func() int64 { return spoolFileSize }))
}

func expectWriterWaits(t *testing.T, s *spool) {
	piece := make([]byte, 1<<20)
	go func() {
		for range 30 {
			s.put(piece)
		}
		s.end(io.EOF)
	}()
	for total := 0; total < 30<<20; {
		if held := s.arrived.Load() - s.taken.Load(); held > spoolMemory+1<<20 {
			t.Fatalf("it holds %d bytes", held)
		}
		n, err := s.Read(make([]byte, 100_000))
		if total += n; err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheStreamSplitsAlikeHoweverItArrives(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		var stream []byte
		var want, got []string
		add := func(words ...string) { stream = resp.AppendRequest(stream, words...) }
		for i := range 300 {
			add("MULTI")
			for range 1 + random.IntN(5) {
				value := strings.Repeat(string(rune('a'+i%26)), []int{1, 100, 5000, random.IntN(1 << random.IntN(22))}[random.IntN(4)])
				add("RPUSH", "k", value)
				want = append(want, value)
			}
			add("EXEC")
			want = append(want, fmt.Sprint(len(stream)))
		}

		var p splitter
		for rest := stream; len(rest) > 0; p.forgetWhole() {
			n := copy(p.room(), rest[:min(len(rest), 1+random.IntN(1<<random.IntN(20)))])
			if rest = rest[n:]; p.split(n) != nil {
				t.Fatalf("seed %d: the stream is refused", seed)
			}
			for _, c := range p.commands[:p.whole] {
				if got = append(got, string(c.Args[2])); c.Last {
					got = append(got, fmt.Sprint(c.End))
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: the commands differ", seed)
		}
	}
}

func TestCommandsAreTranslated(t *testing.T) {
	const now = 5000
	for given, want := range map[string]string{
		"set k PXAT 9000":                    "set k PXAT 9000 @5000",
		"SET k v PXAT 100":                   "SET k v PXAT 100 @99",
		"expireat k 2":                       "expireat k 2 @1999",
		"hsetex h XX pxat 70 FIELDS 1 nx v":  "hsetex h pxat 70 FIELDS 1 nx v @69",
		"RESTORE-ASKING k 30 payload ABSTTL": "RESTORE k 30 payload ABSTTL @29",
		"RESTORE k 30 ABSTTL":                "RESTORE k 30 ABSTTL @5000",
		"delifeq k v":                        "DELEX k IFEQ v @5000",
		"xadd s maxlen = 1 limit 10 5-0 a b": "xadd s maxlen = 1 5-0 a b @5000",
		"xadd s 5-0 limit 10":                "xadd s 5-0 limit 10 @5000",
		"XTRIM s MINID = 3-0 LIMIT 5 ACKED":  "XTRIM s MINID = 3-0 ACKED @5000",
		"XADD s IDMP p i MAXLEN 0 5-0 a b":   "XADD s 5-0 a b @5000; XIDMPRECORD s p i 5-0 @5000; XTRIM s MAXLEN 0 @5000",
		"XADD s DELREF IDMP p i 5-0 limit 1": "XADD s 5-0 limit 1 @5000; XIDMPRECORD s p i 5-0 @5000",
		"XCLAIM s g c 0 5-0 TIME 7000 RETRYCOUNT 2 FORCE JUSTID LASTID 5-0": "XCLAIM s g c 0 5-0 TIME 7000 RETRYCOUNT 2 FORCE JUSTID LASTID 5-0 @7000",
	} {
		var got []string
		for _, c := range translate(nil, bytes.Fields([]byte(given))) {
			got = append(got, fmt.Sprintf("%s @%d", bytes.Join(c.Args, []byte(" ")), c.Time(now)))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s became %q", given, got)
		}
	}
}
