package consumergroups_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
)

// ask returns a command's reply.
func (d *direct) ask(args ...any) brokertest.Reply {
	reply, err := brokertest.Parse(d.do(args...))
	if err != nil {
		d.Fatal(err)
	}
	return reply
}

// pass lets time go by, and has the timers do all that is due then.
func (d *direct) pass(milliseconds int64) {
	ks := d.Keyspace
	ks.Now += milliseconds
	for slices := 0; ks.NextExpiry() != 0 && ks.NextExpiry() <= ks.Now; slices++ {
		if slices > 1_000_000 {
			d.Fatal("the timers never come to rest")
		}
		ks.ExpireSome()
		ks.ServeWaiters()
		d.settle()
	}
}

const (
	modelAckWait, modelBackoff, modelMaxBackoff = 40, 5, 15
	modelDeliveries                             = 4
	modelDead                                   = "{s}:dead"
)

var modelGroups = [...]string{"g0", "g1"}

// task is a job as one group has to do it.
type task struct {
	job   int
	group string
}

// attempt is a delivery, as its worker knows it.
type attempt struct {
	task
	id string
}

// groupModel knows only what producers and workers were told.
type groupModel struct {
	*direct
	*rand.Rand
	jobs       int
	delayed    map[int]delayedJob // until it is seen in the stream
	cancelled  map[int]bool
	reserved   map[string]string // the group for which a redrive added an entry, by its ID
	acked      map[task]bool
	deliveries map[task]int
	notBefore  map[task]int64 // for a plain reader
	working    []attempt
	blocked    bool // the dead-letter key has the wrong type, and the letters are elsewhere
	letters    int
}

type delayedJob struct {
	id  string
	due int64
}

func TestEveryEntryIsAcknowledgedWaitingOrDead(t *testing.T) {
	for seed := range uint64(brokertest.EnvInt(t, "MODEL_SEEDS", 3)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := groupModel{
				direct: openDirect(t), Rand: rand.New(rand.NewPCG(seed, 0)),
				delayed: map[int]delayedJob{}, cancelled: map[int]bool{}, reserved: map[string]string{},
				acked: map[task]bool{}, deliveries: map[task]int{}, notBefore: map[task]int64{},
			}
			m.Settings.CacheSize = 0
			m.Reconfigure()
			m.do("POLICY", "SET", "*", "ACK-WAIT", modelAckWait, "BACKOFF", modelBackoff, "MAX-BACKOFF", modelMaxBackoff,
				"MAX-DELIVERIES", modelDeliveries, "MAX-AGE", 100, "CONSUMER-IDLE", 150)
			for _, group := range modelGroups {
				m.do("XGROUP", "CREATE", "s", group, 0, "MKSTREAM")
			}
			for round := range 24 {
				for range 150 {
					m.step()
				}
				if m.audit(); round%6 == 5 {
					m.recover()
				}
			}
			m.drain()
		})
	}
}

func (m *groupModel) step() {
	group, worker := modelGroups[m.IntN(len(modelGroups))], m.IntN(12)
	switch n := m.IntN(100); {
	case n < 12:
		m.jobs++
		m.do("XADD", "s", "*", "job", m.jobs, "padding", payload)
	case n < 18:
		m.jobs++
		delay := 1 + m.Int64N(200)
		m.delayed[m.jobs] = delayedJob{m.ask("XDELAY", "s", "DELAY", delay, "job", m.jobs).Text, m.Keyspace.Now + delay}
	case n < 20:
		if job := m.jobs - m.IntN(5); m.delayed[job].id != "" && m.ask("QCANCEL", "s", m.delayed[job].id).Int() == 1 {
			m.cancelled[job] = true
			delete(m.delayed, job)
		}
	case n < 40:
		m.read(group, worker, ">")
	case n < 42:
		m.read(group, worker, "0")
	case n < 44:
		m.read(group, worker, ">", "CLAIM", 20)
	case n < 46:
		m.receive(group, m.ask("XAUTOCLAIM", "s", group, worker, 20, 0, "COUNT", 3).Elems[1], false)
	case n < 82:
		m.finish()
	case n < 83:
		m.redrive()
	case n < 84:
		m.blockDeadLetters(!m.blocked)
	case n < 90:
		m.Keyspace.Now += m.Int64N(20) // a timer can be late
	default:
		m.pass(m.Int64N(20))
	}
	if m.IntN(200) == 0 {
		m.Store.RequestCheckpoint()
	}
	m.settle()
}

func (m *groupModel) read(group string, worker int, from string, claim ...any) {
	args := slices.Concat([]any{"XREADGROUP", "GROUP", group, worker, "COUNT", 1 + m.IntN(4)}, claim, []any{"STREAMS", "s", from})
	if reply := m.ask(args...); !reply.IsNull() {
		m.receive(group, reply.Elems[0].Elems[1], from == ">" && claim == nil)
	}
}

func (m *groupModel) receive(group string, entries brokertest.Reply, plain bool) {
	now := m.Keyspace.Now
	for _, entry := range entries.Elems {
		t := task{m.see(entry), group}
		switch m.deliveries[t]++; {
		case m.acked[t]:
			m.Fatalf("%v is delivered after it was acknowledged", t)
		case m.deliveries[t] > modelDeliveries:
			m.Fatalf("%v is delivered too often", t)
		case plain && now < m.notBefore[t]:
			m.Fatalf("%v is delivered again %d ms early", t, m.notBefore[t]-now)
		}
		m.notBefore[t] = now + modelAckWait + m.backoff(t)
		m.working = append(m.working, attempt{t, entry.Elems[0].Text})
	}
}

func (m *groupModel) backoff(t task) int64 {
	return min(int64(modelBackoff)<<max(m.deliveries[t]-1, 0), modelMaxBackoff)
}

// see returns the job of an entry.
func (m *groupModel) see(entry brokertest.Reply) int {
	job := int(entry.Elems[1].Field("job").Int())
	if m.cancelled[job] || m.Keyspace.Now < m.delayed[job].due {
		m.Fatalf("job %d is in the stream, though it is cancelled or not due", job)
	}
	delete(m.delayed, job)
	return job
}

// finish has a worker end some attempt, which may be one that timed out long ago.
func (m *groupModel) finish() {
	if len(m.working) == 0 {
		return
	}
	i := m.IntN(len(m.working))
	a := m.working[i]
	m.working = slices.Delete(m.working, i, i+1)
	switch n := m.IntN(20); {
	case n < 10 && a.job%7 != 0: // those are poison
		m.acked[a.task] = m.ask("XACK", "s", a.group, a.id).Int() == 1 || m.acked[a.task]
	case n < 14:
		if m.ask("XNACK", "s", a.group, "FAIL", "IDS", 1, a.id).Int() == 1 {
			m.notBefore[a.task] = m.Keyspace.Now + m.backoff(a.task)
		}
	case n < 15:
		m.do("XNACK", "s", a.group, "FATAL", "IDS", 1, a.id)
	default: // the worker dies
	}
}

func (m *groupModel) redrive() {
	if m.blocked || m.ask("XLEN", modelDead).Int() == 0 {
		return
	}
	letter := m.ask("XRANGE", modelDead, "-", "+", "COUNT", 1).Elems[0]
	t := task{m.see(letter), letter.Elems[1].Field("dead:group").Text}
	lastID := func() string { return m.ask("XINFO", "STREAM", "s").Field("last-generated-id").Text }
	before := lastID()
	if sent := m.ask("QREDRIVE", "s", "COUNT", 1); sent.Int() != 1 {
		m.Fatalf("QREDRIVE answers %s", sent)
	}
	if id := lastID(); id != before {
		m.reserved[id] = t.group
	}
	m.deliveries[t], m.notBefore[t] = 0, 0
	m.letters++
}

func (m *groupModel) blockDeadLetters(block bool) {
	if m.blocked == block {
		return
	}
	if m.blocked = block; block {
		m.do("COPY", modelDead, "elsewhere")
		m.do("SET", modelDead, "in the way")
	} else {
		m.do("DEL", modelDead)
		m.do("COPY", "elsewhere", modelDead)
		m.do("DEL", "elsewhere")
	}
}

// audit finds each task in exactly one place, and returns how many are waiting.
func (m *groupModel) audit() (waiting int) {
	places := map[task][]string{}
	info := m.ask("QINFO", "s")
	for i, group := range modelGroups {
		waiting += m.findWaiting(places, group, info.Field("groups").Elems[i])
	}
	deadKey := modelDead
	if m.blocked {
		deadKey = "elsewhere"
	}
	for _, letter := range m.ask("XRANGE", deadKey, "-", "+").Elems {
		t := task{m.see(letter), letter.Elems[1].Field("dead:group").Text}
		if places[t] = append(places[t], "dead"); int(letter.Elems[1].Field("dead:deliveries").Int()) != m.deliveries[t] {
			m.Fatalf("%v was delivered %d times, and its letter is %s", t, m.deliveries[t], letter)
		}
	}
	if delayed := int(info.Field("delayed").Int()); delayed != len(m.delayed) {
		m.Fatalf("%d entries are delayed, but %d have yet to appear", delayed, len(m.delayed))
	}
	for job := 1; job <= m.jobs; job++ {
		for _, group := range modelGroups {
			t := task{job, group}
			if m.acked[t] || m.cancelled[job] || m.delayed[job].id != "" {
				places[t] = append(places[t], "acknowledged, cancelled or delayed")
			}
			if len(places[t]) != 1 {
				m.Fatalf("%v is %q", t, places[t])
			}
		}
	}
	return waiting + len(m.delayed)
}

func (m *groupModel) findWaiting(places map[task][]string, group string, info brokertest.Reply) int {
	position := m.ask("XINFO", "GROUPS", "s").Elems[slices.Index(modelGroups[:], group)].Field("last-delivered-id").Text
	lag := 0
	for _, entry := range m.ask("XRANGE", "s", "("+position, "+").Elems {
		if t := (task{m.see(entry), group}); cmp.Or(m.reserved[entry.Elems[0].Text], group) == group {
			places[t] = append(places[t], "unread")
			lag++
		}
	}
	pending := m.ask("XPENDING", "s", group, "-", "+", math.MaxInt32).Elems
	for _, record := range pending {
		id := record.Elems[0].Text
		entries := m.ask("XRANGE", "s", id, id).Elems
		if len(entries) == 0 {
			m.Fatalf("%s was trimmed while it was pending", id)
		}
		t := task{m.see(entries[0]), group}
		places[t] = append(places[t], "pending")
	}
	if int(info.Field("lag").Int()) != lag || int(info.Field("pending").Int()) != len(pending) {
		m.Fatalf("%d are unread and %d pending, but QINFO has %s", lag, len(pending), info)
	}
	return lag + len(pending)
}

// recover restarts the broker one way or the other, which no client may notice.
func (m *groupModel) recover() {
	state := func() string { return m.do("XINFO", "STREAM", "s", "FULL", "COUNT", 0) + m.do("QINFO", "s") }
	before := state()
	if m.IntN(2) == 0 {
		m.Crash()
	} else {
		m.Restart()
	}
	if after := state(); after != before {
		m.Fatalf("the stream was\n%q\nand is\n%q", before, after)
	}
}

// drain has every worker die, and plain readers alone must then get all that waits.
func (m *groupModel) drain() {
	m.blockDeadLetters(false)
	for round := 0; m.audit() > 0; round++ {
		if round > 100 {
			m.Fatalf("some entries wait for ever: %s", m.ask("QINFO", "s"))
		}
		m.working = nil
		m.pass(50)
		for range 100 {
			m.read(modelGroups[m.IntN(len(modelGroups))], 0, ">")
		}
	}
	for range 3 {
		m.pass(200)
	}
	info := m.ask("QINFO", "s")
	letters := 0
	for _, group := range info.Field("groups").Elems {
		if letters += int(group.Field("dead-letters").Int()); group.Field("consumers").Int() != 0 {
			m.Errorf("idle consumers are left: %s", group)
		}
	}
	if info.Field("length").Int() != 0 || letters != m.letters+int(info.Field("dead").Int()) || m.letters == 0 {
		m.Errorf("after %d letters were sent back, the stream ends as %s", m.letters, info)
	}
}
