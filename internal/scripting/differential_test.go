package scripting_test

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

//go:embed testdata/harness.lua
var harness string

// pair runs Lua on the broker and on Redis.
type pair struct {
	broker, redis *brokertest.Conn
	sha           string
}

func newPair(t *testing.T) pair {
	p := pair{broker: brokertest.Start(t).Dial(), redis: brokertest.StartRedis(t, "--appendonly", "no").Dial()}
	p.broker.Do("SCRIPT", "LOAD", harness)
	p.sha = p.redis.Do("SCRIPT", "LOAD", harness).Text
	return p
}

// compare fails the test if a chunk gives other values or another error than on Redis, and returns what it gave.
func (p pair) compare(t *testing.T, chunk string) string {
	t.Helper()
	got, want := p.broker.Do("EVALSHA", p.sha, "0", chunk), p.redis.Do("EVALSHA", p.sha, "0", chunk)
	if want.Kind != brokertest.Bulk {
		t.Fatalf("the harness failed on Redis: %v\n%s", want, chunk)
	}
	gotLines, wantLines := strings.Split(got.Text, "\n"), strings.Split(want.Text, "\n")
	for i := range max(len(gotLines), len(wantLines)) {
		if g, w := lineAt(gotLines, i), lineAt(wantLines, i); g != w {
			t.Errorf("%s\nline %d of the output:\n got %.600s\nwant %.600s", chunk, i+1, g, w)
			break
		}
	}
	return want.Text
}

func lineAt(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return "(nothing)"
}

// chunksIn splits a file of the corpus. Each line is a chunk, which indented lines continue.
func chunksIn(t testing.TB, path string) (chunks []string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		switch {
		case line == "" || strings.HasPrefix(line, "-- "):
		case line[0] == ' ':
			chunks[len(chunks)-1] += "\n" + line
		default:
			chunks = append(chunks, line)
		}
	}
	return chunks
}

func TestCorpusGivesRedisAnswers(t *testing.T) {
	p := newPair(t)
	paths, _ := filepath.Glob("testdata/corpus/*.lua")
	if len(paths) == 0 {
		t.Fatal("there is no corpus")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for _, chunk := range chunksIn(t, path) {
				if output := p.compare(t, chunk); strings.HasPrefix(output, "syntax") && !strings.HasSuffix(path, "syntax.lua") {
					t.Errorf("%s\n%s", chunk, output)
				}
			}
		})
	}
}
