package conformance

import (
	"fmt"
	"slices"
	"strings"

	"example.org/broker/internal/brokertest"
)

// history remembers recent commands, to explain a failure.
type history struct {
	keys    []string // the arguments that count as keys
	step    int
	entries []historyEntry
}

type historyEntry struct {
	step int
	conn role // "" for a note
	args []string
}

var (
	// globalCommands bear on keys that they do not name.
	globalCommands = []string{"SELECT", "SWAPDB", "FLUSHDB", "FLUSHALL"}
	// probes are the reads that generators make all the time, and that would crowd the writes out of a report.
	probes = []string{"LLEN", "LINDEX", "XINFO", "XPENDING", "TYPE", "PEXPIRETIME"}
)

func (h *history) beginStep() { h.step++ }

func (h *history) note(text string) { h.add("", []string{text}) }

func (h *history) add(conn role, args []string) {
	const kept = 4000
	if len(h.entries) == 2*kept {
		h.entries = slices.Delete(h.entries, 0, kept)
	}
	h.entries = append(h.entries, historyEntry{h.step, conn, args})
}

// report lists the commands of the current step, after the last ones that bear on the same keys.
func (h *history) report() string {
	const shown = 40
	var lines, keys []string
	for i, e := range slices.Backward(h.entries) {
		if len(e.args) == 0 && i < len(h.entries)-1 {
			continue
		}
		if e.step == h.step {
			keys = append(keys, e.among(h.keys)...)
		} else if !e.bearsOn(keys) {
			continue
		}
		if lines = append(lines, e.String()); len(lines) == shown {
			break
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

// among returns those of the keys that the command names.
func (e historyEntry) among(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(e.args, key) })
}

func (e historyEntry) bearsOn(keys []string) bool {
	if e.conn == "" || e.conn == mainConn && slices.Contains(globalCommands, e.args[0]) {
		return true
	}
	return !slices.Contains(probes, e.args[0]) && len(e.among(keys)) > 0
}

func (e historyEntry) String() string {
	switch {
	case e.conn == "":
		return fmt.Sprintf("%6d  (%s)\n", e.step, e.args[0])
	case len(e.args) == 0:
		return fmt.Sprintf("%6d  %s: (what it has received)\n", e.step, e.conn)
	}
	const longestArg = 42
	args := slices.Clone(e.args)
	for i, arg := range args {
		if len(arg) > longestArg {
			args[i] = fmt.Sprintf("<%d-bytes>", len(arg))
		}
	}
	return fmt.Sprintf("%6d  %s: %.240s\n", e.step, e.conn, brokertest.FormatCommand(args))
}
