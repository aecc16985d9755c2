package conformance

import (
	"fmt"
	"slices"
	"strings"

	"example.org/broker/internal/brokertest"
)

func init() { deliveryModels["lists"] = newListModel }

// modelState is where a job is. The first three are as QPENDING names them.
type modelState string

const (
	isLeased  modelState = "leased"
	isDelayed modelState = "delayed"
	isStuck   modelState = "dead" // at its source, since the dead-letter key is of another type
	isReady   modelState = "ready"
	isBuried  modelState = "in the dead-letter key"
	isSettled modelState = "settled"
)

// modelJob has a payload that no other has.
type modelJob struct {
	payload    string
	queue      *modelQueue
	state      modelState
	deliveries int64
	due        int64  // of its lease or its delay
	id         string // its latest receipt, or what QPUSH answered
}

type modelQueue struct {
	key, deadKey           string
	backoff, maxDeliveries int64
	maxLen                 int
	tokens                 map[int]int64 // the ends of their windows
}

type listModel struct {
	queues    []*modelQueue
	jobs      []*modelJob // those that are not settled
	byPayload map[string]*modelJob
	stale     []modelJob      // as they were when a receipt or an ID stopped being good
	squatted  map[string]bool // dead-letter keys that hold a string
}

const modelMaxBackoff = 40

func newListModel(w *world) deliveryModel {
	m := &listModel{byPayload: map[string]*modelJob{}, squatted: map[string]bool{}, queues: []*modelQueue{
		{key: "plain", deadKey: "{plain}:dead"},
		{key: "own", deadKey: "{own}:dead", maxDeliveries: 2},
		{key: "shared:1", deadKey: "failed", maxDeliveries: 3, backoff: 15},
		{key: "shared:2", deadKey: "failed", maxDeliveries: 1, maxLen: 25},
	}}
	for _, q := range m.queues {
		q.tokens = map[int]int64{}
	}
	w.do("POLICY", "SET", "own", "MAX-DELIVERIES", 2)
	w.do("POLICY", "SET", "shared:1", "MAX-DELIVERIES", 3, "DEAD-LETTER", "failed", "BACKOFF", 15, "MAX-BACKOFF", modelMaxBackoff)
	w.do("POLICY", "SET", "shared:2", "MAX-DELIVERIES", 1, "DEAD-LETTER", "failed", "MAX-LEN", 25)
	return m
}

// in returns a queue's jobs that are in one of the states.
func (m *listModel) in(q *modelQueue, states ...modelState) (jobs []*modelJob) {
	for _, j := range m.jobs {
		if j.queue == q && slices.Contains(states, j.state) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (m *listModel) room(q *modelQueue) int {
	if q.maxLen == 0 {
		return 1 << 30
	}
	return q.maxLen - len(m.in(q, isReady, isLeased, isDelayed, isStuck))
}

func (m *listModel) settle(payloads ...string) {
	for _, payload := range payloads {
		m.retire(m.byPayload[payload], isSettled)
	}
	m.jobs = slices.DeleteFunc(m.jobs, func(j *modelJob) bool { return j.state == isSettled })
}

// retire moves a job on to a state in which its receipt or its ID is no good.
func (m *listModel) retire(j *modelJob, next modelState) {
	if j.id != "" {
		m.stale = append(m.stale, *j)
	}
	j.state, j.id, j.due = next, "", 0
}

// after is when a span is certainly over.
func after(w *world, span int64) int64 { return w.now + span + min(span, 1) }

func (m *listModel) act(w *world) {
	q := m.queues[w.IntN(len(m.queues))]
	switch roll := w.IntN(100); {
	case roll < 30:
		m.produce(w, q)
	case roll < 55:
		m.lease(w, q, m.queues[w.IntN(len(m.queues))])
	case roll < 78:
		m.answer(w, q)
	case roll < 84:
		m.editPlainly(w, q)
	case roll < 88:
		if delayed := m.in(q, isDelayed); len(delayed) > 0 && delayed[0].id != "" {
			w.expect(1, "QCANCEL", q.key, delayed[0].id)
			m.settle(delayed[0].payload)
		}
	case roll < 93 && len(m.stale) > 0:
		old := m.stale[len(m.stale)-1-w.IntN(min(len(m.stale), 50))]
		w.expect(0, "QACK", old.queue.key, old.id)
		w.expect(0, "QNACK", old.queue.key, old.id)
		w.expect(0, "QEXTEND", old.queue.key, old.id, 1000)
		w.expect(0, "QCANCEL", old.queue.key, old.id)
	case roll < 97:
		m.redrive(w, q, 1+w.IntN(20))
	case roll < 99:
		if key := []string{q.key, q.deadKey}[w.IntN(2)]; w.do("COPY", key, "copy").Int() == 1 {
			w.do("DEL", key)
			w.do("RENAME", "copy", key)
		}
	default:
		m.squat(w, q.deadKey)
	}
}

func (m *listModel) produce(w *world, q *modelQueue) {
	j := &modelJob{payload: payload(len(m.byPayload)), queue: q, state: isReady}
	push, token := command([]string{"LPUSH", "RPUSH", "QPUSH", "QPUSH", "LINSERT"}[w.IntN(5)], q.key, j.payload), -1
	switch ready := m.in(q, isReady); {
	case push[0] == "LINSERT" && len(ready) == 0:
		return
	case push[0] == "LINSERT":
		push = command("LINSERT", q.key, []string{"BEFORE", "AFTER"}[w.IntN(2)], ready[w.IntN(len(ready))].payload, j.payload)
	case push[0] == "QPUSH":
		delay := max(w.Int64N(300)-50, 0)
		if push = command(push, "DELAY", delay); delay > 0 {
			j.state, j.due = isDelayed, after(w, delay)
		}
		if w.IntN(2) == 0 {
			token = w.IntN(8)
			push = command(push, "UNIQUE", token, 1500)
		}
	}
	r := w.try(push)
	switch repeated, full := q.tokens[token] > w.now, m.room(q) == 0; {
	case repeated != r.IsNull() || !repeated && full != strings.HasPrefix(r.Text, "FULL "):
		w.Fatalf("%s answered %s; repeated: %t, full: %t", push[0], r, repeated, full)
	case repeated || full:
		return
	case token >= 0:
		q.tokens[token] = after(w, 1500)
	}
	if j.state == isDelayed {
		j.id = r.Text
	}
	m.jobs, m.byPayload[j.payload] = append(m.jobs, j), j
}

// lease must take the rightmost jobs of the first queue, and then those of the second.
func (m *listModel) lease(w *world, first, second *modelQueue) {
	count, span := 1+w.IntN(4), 1+w.Int64N(150)
	want := w.do("LRANGE", first.key, -count, -1).Strings()
	if second != first {
		want = append(w.do("LRANGE", second.key, -count, -1).Strings(), want...)
	}
	slices.Reverse(want)
	got := w.do("QLEASE", 0, span, 2, first.key, second.key, "COUNT", count).Elems
	if len(got) != min(count, len(want)) {
		w.Fatalf("QLEASE took %d of %d jobs with COUNT %d", len(got), len(want), count)
	}
	for i, r := range got {
		j := m.byPayload[want[i]]
		j.state, j.id, j.due = isLeased, r.Elems[1].Text, after(w, span)
		if j.deliveries++; !slices.Equal(r.Strings(), command(j.queue.key, j.id, j.payload, j.deliveries)) {
			w.Fatalf("QLEASE gave %.200s, want delivery %d of %.20s", r, j.deliveries, j.payload)
		}
	}
}

// answer is a worker that has lived to say how its job went.
func (m *listModel) answer(w *world, q *modelQueue) {
	leased := m.in(q, isLeased)
	if len(leased) == 0 {
		return
	}
	switch j, span := leased[w.IntN(len(leased))], w.Int64N(60); w.IntN(5) {
	case 0:
		w.expect(1, "QNACK", q.key, j.id)
		m.fail(w, j, -1)
	case 1:
		w.expect(1, "QNACK", q.key, j.id, "DELAY", span)
		m.fail(w, j, span)
	case 2:
		w.expect(1, "QEXTEND", q.key, j.id, span+1)
		j.due = after(w, span+1)
	default:
		w.expect(1, "QACK", q.key, j.id, j.id)
		m.settle(j.payload)
	}
}

func (m *listModel) fail(w *world, j *modelJob, delay int64) {
	q := j.queue
	if delay < 0 {
		delay = min(q.backoff<<min(j.deliveries-1, 10), modelMaxBackoff)
	}
	switch exhausted := q.maxDeliveries != 0 && j.deliveries >= q.maxDeliveries; {
	case exhausted && m.squatted[q.deadKey]:
		m.retire(j, isStuck)
	case exhausted:
		m.retire(j, isBuried)
	case delay > 0:
		m.retire(j, isDelayed)
		j.due = after(w, delay)
	default:
		m.retire(j, isReady)
	}
}

// editPlainly removes jobs with Redis's commands, after which the others must still have their own counts.
func (m *listModel) editPlainly(w *world, q *modelQueue) {
	key := q.key
	if w.IntN(4) == 0 && !m.squatted[q.deadKey] {
		key = q.deadKey
	}
	all := w.do("LRANGE", key, 0, -1).Strings()
	if len(all) < 3 {
		return
	}
	switch w.IntN(3) {
	case 0:
		m.settle(w.do([]string{"LPOP", "RPOP"}[w.IntN(2)], key, 2).Strings()...)
	case 1:
		victim := all[w.IntN(len(all))]
		w.expect(1, "LREM", key, 0, victim)
		m.settle(victim)
	default:
		w.do("LTRIM", key, 1, -2)
		m.settle(all[0], all[len(all)-1])
	}
}

func (m *listModel) redrive(w *world, q *modelQueue, count int) {
	buried, stuck := m.in(q, isBuried), m.in(q, isStuck)
	r := w.try("QREDRIVE", q.key, "COUNT", count)
	want := min(count, min(len(buried), m.room(q))+len(stuck))
	if refused := r.Kind == brokertest.Error; r.Int() != int64(want) || refused && len(buried) == 0 && !m.squatted[q.deadKey] {
		w.Fatalf("QREDRIVE %s answered %s, want %d", q.key, r, want)
	}
	for _, payload := range w.do("LRANGE", q.key, 0, want).Strings() {
		if j := m.byPayload[payload]; j.queue == q && (j.state == isBuried || j.state == isStuck) {
			j.state, j.deliveries = isReady, 0
		}
	}
}

// squat puts a string where dead letters should go, or takes it away again.
func (m *listModel) squat(w *world, deadKey string) {
	if !m.squatted[deadKey] {
		m.squatted[deadKey] = w.do("SETNX", deadKey, "taken").Int() == 1
		return
	}
	w.do("DEL", deadKey)
	m.squatted[deadKey] = false
	w.wait(m, 1000)
}

func (m *listModel) passTime(w *world) {
	for _, j := range m.jobs {
		switch {
		case j.state == isStuck && !m.squatted[j.queue.deadKey]:
			j.state = isBuried
		case j.due > w.now:
		case j.state == isLeased:
			m.fail(w, j, -1)
		case j.state == isDelayed:
			m.retire(j, isReady)
		}
	}
}

func (m *listModel) check(w *world) (read []reply) {
	found := map[string]bool{}
	find := func(payload, key string, state modelState) *modelJob {
		j := m.byPayload[payload]
		if j == nil || found[payload] || j.state != state || key != j.queue.key && (state != isBuried || key != j.queue.deadKey) {
			w.Fatalf("%.20s is %s at %s; the model has %.300s; seen before: %t", payload, state, key, fmt.Sprint(j), found[payload])
		}
		found[payload] = true
		return j
	}
	readList := func(key string, state modelState) {
		read = append(read, w.do("LRANGE", key, 0, -1))
		for _, payload := range read[len(read)-1].Strings() {
			find(payload, key, state)
		}
	}
	for i, q := range m.queues {
		readList(q.key, isReady)
		if !m.squatted[q.deadKey] && (i == 0 || q.deadKey != m.queues[i-1].deadKey) {
			readList(q.deadKey, isBuried)
		}
		for _, r := range pendingJobs(w.do, q.key, 1+w.IntN(30)) {
			j := find(r.Field("element").Text, q.key, modelState(r.Field("state").Text))
			if read = append(read, r); r.Field("id").Text != j.id || r.Field("due").Int() != j.due || r.Field("deliveries").Int() != j.deliveries {
				w.Fatalf("QPENDING shows %.300s; the model has ID %q, due %d, deliveries %d", r, j.id, j.due, j.deliveries)
			}
		}
		m.checkInfo(w, q)
	}
	if len(found) != len(m.jobs) {
		w.Fatalf("the broker has %d of %d jobs", len(found), len(m.jobs))
	}
	return read
}

func (m *listModel) checkInfo(w *world, q *modelQueue) {
	info := w.do("QINFO", q.key)
	for field, state := range map[string]modelState{"ready": isReady, "leased": isLeased, "delayed": isDelayed, "dead-stuck": isStuck} {
		if want := len(m.in(q, state)); info.Field(field).Int() != int64(want) {
			w.Fatalf("QINFO %s shows %s, want %d %s", q.key, info, want, field)
		}
	}
}

// pendingJobs pages through QPENDING.
func pendingJobs(do func(...any) reply, key string, count int) (jobs []reply) {
	for cursor := "0"; ; {
		page := do("QPENDING", key, "CURSOR", cursor, "COUNT", count)
		if cursor, jobs = page.Elems[0].Text, append(jobs, page.Elems[1].Elems...); cursor == "0" {
			return jobs
		}
	}
}

func (m *listModel) finish(w *world) {
	for deadKey, squatted := range m.squatted {
		if squatted {
			m.squat(w, deadKey)
		}
	}
	for round := 0; len(m.jobs) > 0; round++ {
		if w.wait(m, 500); round == 1000 {
			w.Fatalf("%d jobs never come out", len(m.jobs))
		}
		for _, q := range m.queues {
			for _, r := range w.do("QLEASE", 0, 100, 1, q.key, "COUNT", 1000).Elems {
				w.expect(1, "QACK", q.key, r.Elems[1].Text)
				m.settle(r.Elems[2].Text)
			}
			m.redrive(w, q, 1000)
		}
		m.check(w)
	}
	w.wait(m, 2000)
	w.expect(0, "DBSIZE")
}
