package mirror

import (
	"example.org/broker/keyspace"
	"example.org/broker/queue"
)

// Redis adds and removes by position only at a list's ends. For any other place, such as where a job
// that failed goes back in, the replica's list is turned as a ring until that place is at an end.

// listTracer implements queue.Tracer for one list.
type listTracer struct {
	mirror *Mirror
	list   queue.Traceable
	db     *keyspace.DB
	key    []byte
}

// listEdits are the changes to lists that are not written yet.
type listEdits struct {
	all      []listEdit
	elements []byte
}

// listEdit deletes count elements at a position or, if count is 0, inserts one.
type listEdit struct {
	of               *listTracer
	position, length int // before the edit
	count            int
	element          []byte
}

func (m *Mirror) traceList(db *keyspace.DB, key []byte, list queue.Traceable) {
	t, _ := list.Tracer().(*listTracer)
	if t == nil || t.list != list {
		t = m.lists.next()
		list.SetTracer(t)
	} else if t.db != db || string(t.key) != string(key) {
		m.endRun()
	}
	*t = listTracer{m, list, db, append(t.key[:0], key...)}
}

func (t *listTracer) detach() {
	t.list.SetTracer(nil)
	t.list = nil
}

func (t *listTracer) Inserted(position, length int, element []byte) {
	es := &t.mirror.edits
	es.elements = append(es.elements, element...)
	es.all = append(es.all, listEdit{t, position, length, 0, es.elements[len(es.elements)-len(element):]})
}

func (t *listTracer) Deleted(position, count, length int) {
	if es := &t.mirror.edits; count > 0 {
		es.all = append(es.all, listEdit{t, position, length, count, nil})
	}
}

// forget drops the edits, which must be of no further use.
func (es *listEdits) forget() {
	const worthKeeping = 1 << 20
	if es.all, es.elements = es.all[:0], es.elements[:0]; cap(es.all) > worthKeeping/64 || cap(es.elements) > worthKeeping {
		*es = listEdits{}
	}
}

func (m *Mirror) writeEdits() {
	edits := m.edits.all
	m.edits.forget()
	for len(edits) > 0 {
		r := ring{listTracer: edits[0].of, length: edits[0].length}
		for len(edits) > 0 && edits[0].of == r.listTracer {
			edits = edits[r.apply(edits):]
		}
		r.turnTo(0)
	}
}

// ring is a replica's list while some edits are applied to it.
type ring struct {
	*listTracer
	length int
	first  int // the position, in our list, of the replica's first element
}

// apply writes a command for as many of the edits as it can, and returns their number.
func (r *ring) apply(edits []listEdit) int {
	e := edits[0]
	if e.count > 0 {
		r.delete(e.position, e.count)
		return 1
	}
	// Each element of an LPUSH goes to the same position, and each of an RPUSH to the next.
	run, step := 1, 0
	if len(edits) > 1 && edits[1].of == e.of && edits[1].count == 0 && edits[1].position == e.position+1 {
		step = 1
	}
	for run < len(edits) && edits[run].of == e.of && edits[run].count == 0 && edits[run].position == e.position+run*step {
		run++
	}
	r.insert(e.position, edits[:run], step == 1 || run == 1 && e.position == e.length && e.length > 0)
	return run
}

func (r *ring) insert(position int, edits []listEdit, rightwards bool) {
	m, name := r.mirror, "LPUSH"
	r.turnTo(position)
	if r.first = position; rightwards {
		name, r.first = "RPUSH", position+len(edits)
	}
	m.begin(r.db, 2+len(edits))
	m.addText(name)
	m.add(r.key)
	for _, e := range edits {
		m.add(e.element)
	}
	// The replica has deleted the key with its last element, and its deadline too. Ours may have outlived that.
	if r.length == 0 {
		if entry, _ := r.db.Stored(r.key); entry.Deadline != 0 {
			m.send(r.db, word("PEXPIREAT"), r.key, number(entry.Deadline))
		}
	}
	r.length += len(edits)
}

func (r *ring) delete(position, count int) {
	m, name := r.mirror, "LPOP"
	if r.distance(position) != 0 && abs(r.distance(position+count)) < abs(r.distance(position)) {
		name = "RPOP"
		r.turnTo(position + count)
	} else {
		r.turnTo(position)
	}
	if count == 1 {
		m.send(r.db, word(name), r.key)
	} else {
		m.send(r.db, word(name), r.key, number(count))
	}
	r.first, r.length = position, r.length-count
}

// distance is the shorter way to turn until a position comes first: positive to take from the left.
func (r *ring) distance(position int) int {
	if r.length == 0 {
		return 0
	}
	steps := ((position-r.first)%r.length + r.length) % r.length
	if steps > r.length/2 {
		return steps - r.length
	}
	return steps
}

// turnScript keeps a long turn from taking a command for each step.
const turnScript = "for _ = 1, tonumber(ARGV[1]) do redis.call('LMOVE', KEYS[1], KEYS[1], ARGV[2], ARGV[3]) end"

func (r *ring) turnTo(position int) {
	const fewSteps = 4
	steps, from, to := r.distance(position), "LEFT", "RIGHT"
	if steps < 0 {
		steps, from, to = -steps, to, from
	}
	if r.first = position; steps > fewSteps {
		r.mirror.send(r.db, word("EVAL"), word(turnScript), word("1"), r.key, number(steps), word(from), word(to))
		return
	}
	for range steps {
		r.mirror.send(r.db, word("LMOVE"), r.key, r.key, word(from), word(to))
	}
}

func abs(n int) int { return max(n, -n) }
