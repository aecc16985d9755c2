package endtoend

import (
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/server"
)

const year = 365 * 24 * time.Hour

// wrongClock is a server whose wall clock a test can set.
type wrongClock struct {
	t      *testing.T
	dir    string
	offset atomic.Int64
	dial   func() *brokertest.Client
	stop   func() error
	c      *brokertest.Client
}

func startWithWrongClock(t *testing.T) *wrongClock {
	t.Helper()
	t.Parallel()
	w := &wrongClock{t: t, dir: t.TempDir()}
	w.start()
	return w
}

func (w *wrongClock) start() {
	now := func() time.Time { return time.Now().Round(0).Add(time.Duration(w.offset.Load())) }
	w.dial, w.stop = inProcess(w.t, w.dir, server.Options{Clock: now})
	w.c = w.dial()
}

func (w *wrongClock) jump(by time.Duration) {
	w.t.Helper()
	jumps := info(w.t, w.c, "clock_jumps")
	w.offset.Add(int64(by))
	await(w.t, w.c, "clock_jumps", jumps+1)
}

func (w *wrongClock) jumpWhileStopped(by time.Duration) {
	w.t.Helper()
	must(w.t, w.stop())
	w.offset.Add(int64(by))
	w.start()
}

func (w *wrongClock) do(args ...string) brokertest.Reply {
	w.t.Helper()
	reply, err := w.c.Do(args...)
	if must(w.t, err); reply.Kind == brokertest.Error {
		w.t.Fatalf("%q: %s", args, reply)
	}
	return reply
}

// block returns a client that the server has counted as blocked.
func (w *wrongClock) block(args ...string) *brokertest.Client {
	w.t.Helper()
	c, blocked := w.dial(), info(w.t, w.c, "blocked_clients")
	must(w.t, c.Send(args...))
	await(w.t, w.c, "blocked_clients", blocked+1)
	return c
}

func TestStreamIDsRiseWhateverTheClockDoes(t *testing.T) {
	w := startWithWrongClock(t)
	last := "0-0"
	add := func() {
		t.Helper()
		id := w.do("XADD", "s", "*", "f", "v").Text
		if after := w.do("XRANGE", "s", "("+last, "+"); len(after.Strings()) != 1 {
			t.Fatalf("%s follows %s", id, last)
		}
		w.do("XTRIM", "s", "MAXLEN", "0")
		last = id
	}
	for _, by := range []time.Duration{-time.Hour, year, -2 * year, -30 * year} {
		add()
		w.jump(by)
		add()
		w.jumpWhileStopped(-time.Hour)
	}
	add()
}

func TestTimeOutsIgnoreTheWallClock(t *testing.T) {
	w := startWithWrongClock(t)
	patient := w.block("BLPOP", "q", "3600")
	w.jump(year)

	// Each begins before the jump, whenever the server gets to it, and has to end after it.
	brief := w.dial()
	must(t, brief.SendRaw(brokertest.Encode(
		[]string{"PING"}, []string{"BLPOP", "none", "0.2"}, []string{"CLIENT", "PAUSE", "200", "WRITE"}, []string{"SET", "k", "v"})))
	receive(t, brief, "+PONG")
	w.jump(-2 * year)
	receive(t, brief, "nil-array")
	receive(t, brief, "+OK")
	w.jump(-2 * year)
	receive(t, brief, "+OK")

	w.do("RPUSH", "q", "job")
	receive(t, patient, `["q" "job"]`)
	await(t, w.c, "checkpoints", 1)
}

func TestWhatWaitsForATimeOfDayFollowsTheClockForwards(t *testing.T) {
	w := startWithWrongClock(t)
	hour := strconv.FormatInt(time.Hour.Milliseconds(), 10)
	w.do("SET", "k", "v", "PX", hour)
	w.do("QPUSH", "q", "job", "DELAY", hour)
	w.do("XADD", "s", "1-1", "f", "v")
	w.do("XGROUP", "CREATE", "s", "g", "0")
	w.do("XREADGROUP", "GROUP", "g", "first", "STREAMS", "s", ">")
	worker := w.block("BLPOP", "q", "0")
	claimer := w.block("XREADGROUP", "GROUP", "g", "second", "BLOCK", "0", "CLAIM", hour, "STREAMS", "s", ">")

	w.jump(-year) // neither is due, and neither is forgotten
	if blocked := info(t, w.c, "blocked_clients"); blocked != 2 {
		t.Errorf("%d clients are still blocked", blocked)
	}
	w.jump(year + time.Hour)
	receive(t, worker, `["q" "job"]`)
	if reply, err := claimer.Receive(); err != nil || !regexp.MustCompile(`"1-1"`).MatchString(reply.String()) {
		t.Errorf("the claimer got %s, %v", reply, err)
	}
	await(t, w.c, "expired_keys", 1)
}

func TestNoAgeIsNegativeAfterTheClockWentBack(t *testing.T) {
	w := startWithWrongClock(t)
	w.do("XADD", "s", "1-1", "f", "v")
	w.do("XGROUP", "CREATE", "s", "g", "0")
	w.do("XREADGROUP", "GROUP", "g", "c", "STREAMS", "s", ">")
	w.do("RPUSH", "q", "a", "b")
	w.do("QLEASE", "0", "60000", "1", "q")
	negative := regexp.MustCompile(`[ \[=:]-\d\d`)
	check := func() {
		t.Helper()
		for _, args := range [][]string{
			{"XPENDING", "s", "g", "-", "+", "1"}, {"XINFO", "CONSUMERS", "s", "g"}, {"QINFO", "q"}, {"QINFO", "s"}, {"QPENDING", "q"},
			{"CLIENT", "LIST"}, {"INFO", "everything"},
		} {
			if reply := w.do(args...); negative.MatchString(reply.String()) {
				t.Errorf("%q: %s", args, reply)
			}
		}
		w.do("SET", "k", "v", "NX")
		if idle := w.do("OBJECT", "IDLETIME", "k").Int(); idle < 0 || idle > 3600 {
			t.Errorf("a key has been idle for %d s", idle)
		}
	}
	check()
	w.jump(-time.Hour)
	check()
	w.jumpWhileStopped(-year)
	check()
}
