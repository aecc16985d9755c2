package brokertest

import (
	"slices"
	"strings"
	"testing"
)

// ColdFlags make a broker keep no list or stream in memory once it is stored, not even the smallest.
var ColdFlags = []string{"--cache-size", "0", "--checkpoint-size", "4kb"}

// SlowReads is a flag that only a test's broker knows. It then puts a command off at every read from disk, however
// quick that would be.
const SlowReads = "--slow-reads"

// ColdTranscripts is Transcripts on data that is only on disk: a checkpoint precedes every command. It
// leaves out the cases that restart the broker or depend on time.
func ColdTranscripts(t *testing.T, dir string) {
	t.Helper()
	save, _ := parseStep(0, "checkpoints: SAVE => +OK")
	eachTranscript(t, dir, func(t *testing.T, path string) {
		file, _ := readTranscript(t, path)
		server := Start(t, slices.Concat(file.flags, ColdFlags, []string{SlowReads})...)
		for _, c := range file.cases {
			if slices.ContainsFunc(c.steps, step.isTimed) {
				continue
			}
			cold := &testCase{line: c.line}
			for _, st := range c.steps {
				if len(st.args) > 0 && st.directive == "" {
					cold.steps = append(cold.steps, save)
				}
				cold.steps = append(cold.steps, st)
			}
			if err := file.play(cold, server); err != nil {
				t.Errorf("%s: %s:%v", c.name, path, err)
			}
		}
	})
}

func (st step) isTimed() bool {
	return st.directive == "sleep" || st.directive == "restart" || strings.Contains(strings.ToUpper(st.request), "CLIENT PAUSE")
}
