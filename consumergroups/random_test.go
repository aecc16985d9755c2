package consumergroups_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// The keys that commands name. Among them are dead-letter keys, and policies point those at the wrong type too.
var (
	randomStreams = []any{"s", "s", "s", "t", "{s}:dead", "sd"}
	randomLists   = []any{"l", "l", "l", "m", "{l}:dead", "ld"}
	// randomKeys are all that can come to exist.
	randomKeys = strings.Fields("s t sd {s}:dead {t}:dead {sd}:dead {s}:dead:dead l m ld {l}:dead {m}:dead {ld}:dead {l}:dead:dead")
)

// randomRun has no model of what commands do, so it can mix any of them, and change the policies meanwhile.
type randomRun struct {
	*direct
	*rand.Rand
	ids, jobs, receipts []any // that replies have given
	history             []string
}

func TestAnyCommandsReplayAlikeAndMissNoTimer(t *testing.T) {
	for seed := range uint64(brokertest.EnvInt(t, "MODEL_SEEDS", 2)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := randomRun{direct: openDirect(t), Rand: rand.New(rand.NewPCG(seed, 1))}
			r.Settings.StreamNodeMaxEntries = 3
			for range 10 {
				for range 300 {
					r.step()
				}
				if r.IntN(2) == 0 {
					r.checkReplay()
				} else {
					r.checkTimers()
				}
			}
		})
	}
}

func (r *randomRun) oneOf(choices ...any) any { return choices[r.IntN(len(choices))] }

func (r *randomRun) pick(commands [][]any) []any { return commands[r.IntN(len(commands))] }

// recent returns one of the last few that were given.
func (r *randomRun) recent(given []any) any {
	if len(given) == 0 {
		return "1-1"
	}
	return given[len(given)-1-r.IntN(min(len(given), 12))]
}

func (r *randomRun) streamCommand() []any {
	s, group, consumer, id := r.oneOf(randomStreams...), r.IntN(4), r.IntN(3), r.recent(r.ids)
	refs, failure := r.oneOf("KEEPREF", "DELREF", "ACKED"), r.oneOf("FAIL", "SILENT", "FATAL")
	add := []any{"XADD", s, "*", "f", len(r.history)}
	return r.pick([][]any{
		add, add, add,
		{"XADD", s, refs, "IDMP", "p", r.IntN(20), "MAXLEN", r.oneOf("~", "="), 5 + r.IntN(20), "*", "f", len(r.history)},
		{"XDELAY", s, "DELAY", r.IntN(300), "f", len(r.history)},
		{"XGROUP", "CREATE", s, group, r.oneOf(0, "$"), "MKSTREAM"},
		{"XREADGROUP", "GROUP", group, consumer, "COUNT", 3, "STREAMS", s, ">"},
		{"XREADGROUP", "GROUP", group, consumer, "COUNT", 3, "STREAMS", s, r.oneOf(randomStreams...), ">", r.oneOf(">", 0)},
		{"XREADGROUP", "GROUP", group, consumer, "CLAIM", r.IntN(100), "STREAMS", s, ">"},
		{"XREADGROUP", "GROUP", group, consumer, "NOACK", "COUNT", 1, "STREAMS", s, ">"},
		{"XACK", s, group, id, r.recent(r.ids)},
		{"XACKDEL", s, group, refs, "IDS", 1, id},
		{"XNACK", s, group, failure, "IDS", 2, id, r.recent(r.ids)},
		{"XNACK", s, group, failure, "IDS", 1, id, "FORCE"},
		{"XAUTOCLAIM", s, group, consumer, r.oneOf(0, 50), 0},
		{"XCLAIM", s, group, consumer, 0, id, "IDLE", r.IntN(500)},
		{"XDELEX", s, refs, "IDS", 1, id},
		{"QREDRIVE", s, "COUNT", 1 + r.IntN(4)},
		{"QCANCEL", s, r.recent(r.jobs)},
	})
}

func (r *randomRun) listCommand() []any {
	l, other, job := r.oneOf(randomLists...), r.oneOf(randomLists...), len(r.history)
	return r.pick([][]any{
		{"LPUSH", l, job},
		{"RPUSH", l, job},
		{"QPUSH", l, job, "DELAY", r.IntN(200)},
		{"QPUSH", l, job, "UNIQUE", r.IntN(9), 1 + r.IntN(2000)},
		{"QLEASE", 0, 1 + r.IntN(200), 2, l, other, "COUNT", 1 + r.IntN(4)},
		{"QLEASE", 0, 100, 1, l},
		{"QACK", l, r.recent(r.receipts)},
		{"QNACK", l, r.recent(r.receipts)},
		{"QEXTEND", l, r.recent(r.receipts), 1 + r.IntN(200)},
		{"LMOVE", l, other, r.oneOf("LEFT", "RIGHT"), r.oneOf("LEFT", "RIGHT")},
		{"QREDRIVE", l, "COUNT", 1 + r.IntN(4)},
		{"QCANCEL", l, r.recent(r.jobs)},
	})
}

func (r *randomRun) policyCommand() []any {
	s, l := r.oneOf(randomStreams...), r.oneOf(randomLists...)
	timed := []any{r.oneOf("*", s, s, l), r.oneOf("ACK-WAIT", "BACKOFF", "MAX-AGE", "CONSUMER-IDLE", "MAX-BYTES"), r.IntN(4) * 100}
	return slices.Concat([]any{"POLICY", "SET"}, r.pick([][]any{
		timed, timed,
		{r.oneOf("*", s, l), "MAX-DELIVERIES", r.IntN(4)},
		{r.oneOf("*", s, l), "MAX-LEN", r.IntN(4) * 15},
		{r.oneOf("*", s), "TRIM-UNACKED", r.oneOf("yes", "no")},
		{s, "DEAD-LETTER", r.oneOf("", "sd", "ld", "t")},
		{l, "DEAD-LETTER", r.oneOf("", "sd", "ld", "m")},
	}))
}

// upheaval undoes much of what the other commands have built up.
func (r *randomRun) upheaval() []any {
	s, l, group, id := r.oneOf(randomStreams...), r.oneOf(randomLists...), r.IntN(4), r.recent(r.ids)
	refs := r.oneOf("KEEPREF", "DELREF", "ACKED")
	keys := r.pick([][]any{randomStreams, randomLists})
	from, to := r.oneOf(keys...), r.oneOf(keys...)
	return r.pick([][]any{
		{"XGROUP", "DELCONSUMER", s, group, r.IntN(3)},
		{"XGROUP", "DESTROY", s, group},
		{"XGROUP", "SETID", s, group, id},
		{"XTRIM", s, "MAXLEN", "~", r.IntN(10), refs},
		{"XTRIM", s, "MINID", id, refs},
		{"LTRIM", l, 1, -2},
		r.pick([][]any{{"DEL", from}, {"PEXPIRE", from, 200}, {"COPY", from, to, "REPLACE"}, {"RENAME", from, to}}),
	})
}

func (r *randomRun) step() {
	switch n := r.IntN(30); {
	case n < 18:
		r.send(r.streamCommand())
	case n < 28:
		r.send(r.listCommand())
	case n < 29:
		r.send(r.policyCommand())
	default:
		r.send(r.upheaval())
	}
	r.Keyspace.ServeWaiters()
	r.settle()
	switch r.IntN(4) {
	case 0:
		r.pass(r.Int64N(30))
	case 1:
		r.Keyspace.Now += r.Int64N(10) // a timer can be late
	}
}

// send runs a command, which may fail, and keeps what later ones can refer to.
func (r *randomRun) send(command []any) {
	err := r.Try(words(command...))
	r.history = append(r.history, fmt.Sprint(r.Keyspace.Now, command, err))
	if err != nil {
		if r.Wrote() {
			r.fail("a command that failed has changed something")
		}
		return
	}
	switch reply, _ := brokertest.Parse(r.LastReply()); command[0] {
	case "XADD":
		r.ids = append(r.ids, reply.Text)
	case "XDELAY", "QPUSH":
		r.jobs = append(r.jobs, reply.Text)
	case "QLEASE":
		for _, lease := range reply.Elems {
			r.receipts = append(r.receipts, lease.Elems[1].Text)
		}
	}
}

// checkReplay crashes, and recovers under another setting.
func (r *randomRun) checkReplay() {
	before := r.state()
	r.Settings.StreamNodeMaxEntries = 2 + r.Int64N(5)
	r.Crash()
	r.expect("a replay", before)
}

// checkTimers lets them do all their work. A restart sets every alarm anew, and so finds any that was missed.
func (r *randomRun) checkTimers() {
	for range 40 {
		r.pass(150)
	}
	before := r.state()
	r.Restart()
	r.pass(0)
	r.expect("a restart", before)
}

// state has a line for each view of each key, without the figures that a restart may change.
func (r *randomRun) state() (lines []string) {
	view := func(command ...any) string {
		if err := r.Try(words(command...)); err != nil {
			return err.Error()
		}
		return r.LastReply()
	}
	for _, key := range randomKeys {
		_, stream, _ := strings.Cut(view("XINFO", "STREAM", key, "FULL", "COUNT", 0), "last-generated-id")
		info, _, _ := strings.Cut(view("QINFO", key), "unique-tokens")
		for _, text := range []string{view("EXISTS", key), stream, info, view("LRANGE", key, 0, -1), view("QPENDING", key, "COUNT", 1000)} {
			lines = append(lines, key+": "+strings.ReplaceAll(text, "\r\n", " "))
		}
	}
	return lines
}

func (r *randomRun) expect(event string, before []string) {
	for i, line := range r.state() {
		if line != before[i] {
			r.fail(fmt.Sprintf("%s has changed\n%s\ninto\n%s", event, before[i], line))
		}
	}
}

func (r *randomRun) fail(what string) {
	last := r.history[max(len(r.history)-12, 0):]
	r.Fatalf("%s\nafter\n%s\nunder %s", what, strings.Join(last, "\n"), r.ask("POLICY", "LIST"))
}
