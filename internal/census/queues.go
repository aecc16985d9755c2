package census

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"example.org/broker/internal/inproc"
	"example.org/broker/keyspace/policy"
)

// These bound the memory of one result. It is enough for some 300,000 queues.
const (
	maxQueueBytes     = 40 << 20
	maxDeadLetterKeys = 100_000
)

// Figures are what QINFO tells of a list or a stream, or the sums of that over several.
type Figures struct {
	Ready   int64 `json:"ready"`
	Delayed int64 `json:"delayed"`
	Leased  int64 `json:"leased"`
	Dead    int64 `json:"dead"`
	Waiting int64 `json:"waiting"`

	// These are a stream's, with all of its groups together.
	Length  int64 `json:"length"`
	Groups  int64 `json:"groups"`
	Lag     int64 `json:"lag"`
	Pending int64 `json:"pending"`
	// OldestPending is the greatest age, in milliseconds.
	OldestPending int64 `json:"oldestPending"`
}

// FiguresOf reads a reply of QINFO.
func FiguresOf(info inproc.Reply) Figures {
	n := func(name string) int64 { return info.Field(name).Int() }
	f := Figures{Ready: n("ready"), Delayed: n("delayed"), Leased: n("leased"), Dead: n("dead"), Waiting: n("waiting"), Length: n("length")}
	for _, group := range info.Field("groups").Elems {
		f.add(Figures{Groups: 1, Lag: group.Field("lag").Int(), Pending: group.Field("pending").Int(), OldestPending: group.Field("oldest-pending-age").Int()})
	}
	return f
}

func (f *Figures) add(more Figures) {
	*f = Figures{
		f.Ready + more.Ready, f.Delayed + more.Delayed, f.Leased + more.Leased, f.Dead + more.Dead, f.Waiting + more.Waiting,
		f.Length + more.Length, f.Groups + more.Groups, f.Lag + more.Lag, f.Pending + more.Pending, max(f.OldestPending, more.OldestPending),
	}
}

// Backlog counts the messages that are not done with.
func (f *Figures) Backlog() int64 { return f.Ready + f.Delayed + f.Leased + f.Dead + f.Lag + f.Pending }

// Queue is a list or a stream.
type Queue struct {
	Name string
	Figures
}

func (q *Queue) size() int { return int(unsafe.Sizeof(*q)) + len(q.Name) }

// Queues is the lists of a database, or its streams.
type Queues struct {
	// Kept has them all, in no order, unless that would take too much memory. Then it has those with
	// the largest backlogs, and is shorter than Count.
	Kept  []Queue
	Count int
	// Totals count a dead letter as dead only, and once, though it also is an item of a dead-letter key
	// that several queues may share.
	Totals Figures
	// DeadLetterKeys have the number of letters in each.
	DeadLetterKeys map[string]int64
}

// Queues returns the keys of the type "list" or "stream" that the asker may read. An empty list counts if it
// has dead letters or waiting workers. The result must not be changed.
func (c *Census) Queues(ctx context.Context, asker Asker, keyType string) (Queues, Status, error) {
	result, status, err := c.ask(ctx, asker, keyType, func() tally { return newQueueTally(keyType, maxQueueBytes) })
	return result.(Queues), status, err
}

type queueTally struct {
	Queues
	keyType      string
	seen         map[string]bool // the names in Kept
	bytes, limit int
}

func newQueueTally(keyType string, limit int) *queueTally {
	return &queueTally{Queues: Queues{DeadLetterKeys: map[string]int64{}}, keyType: keyType, seen: map[string]bool{}, limit: limit}
}

func (t *queueTally) add(conn *inproc.Conn, keys []string) error {
	// A list whose jobs have all died is no longer a key, just when it most needs to be seen.
	for _, key := range keys {
		if source, ok := sourceOf(key); ok && t.keyType == "list" {
			keys = append(keys, source)
		}
	}
	return askEach(conn, keys, []string{"QINFO"}, func(i int, info inproc.Reply) {
		q := Queue{keys[i], FiguresOf(info)}
		isThere := t.keyType == "stream" || q.Backlog()+q.Waiting > 0 // QINFO takes a missing key for an empty list
		if info.Field("type").Text == t.keyType && isThere && !t.seen[q.Name] {
			t.keep(q, info.Field("dead-letter-key").Text, q.Dead-info.Field("dead-stuck").Int())
		}
	})
}

// sourceOf returns the key that has this one as its dead-letter key by default, if there is one.
func sourceOf(deadLetterKey string) (string, bool) {
	if rest, ok := strings.CutSuffix(deadLetterKey, "dead"); ok && rest != "" {
		rest = rest[:len(rest)-len(":")]
		_, untagged, _ := strings.Cut(rest, "}")
		for _, source := range []string{strings.TrimSuffix(strings.TrimPrefix(rest, "{"), "}"), rest, untagged} {
			if string(policy.DefaultDeadLetterKey([]byte(source))) == deadLetterKey {
				return source, true
			}
		}
	}
	return "", false
}

// keep counts a queue, some of whose dead letters are in the named key.
func (t *queueTally) keep(q Queue, deadLetterKey string, letters int64) {
	t.Count++
	t.Totals.add(q.Figures)
	if _, counted := t.DeadLetterKeys[deadLetterKey]; counted {
		t.Totals.Dead -= letters
	} else if letters > 0 && len(t.DeadLetterKeys) < maxDeadLetterKeys {
		t.DeadLetterKeys[deadLetterKey] = letters
	}
	t.Kept, t.seen[q.Name] = append(t.Kept, q), true
	if t.bytes += q.size(); t.bytes > t.limit {
		t.dropShallowest()
	}
}

func (t *queueTally) dropShallowest() {
	t.Kept = slices.Clone(t.Kept) // results may share it
	slices.SortFunc(t.Kept, func(a, b Queue) int { return cmp.Compare(b.Backlog(), a.Backlog()) })
	for t.bytes > t.limit/4*3 {
		last := &t.Kept[len(t.Kept)-1]
		t.bytes -= last.size()
		delete(t.seen, last.Name)
		*last, t.Kept = Queue{}, t.Kept[:len(t.Kept)-1]
	}
}

func (t *queueTally) result() any {
	result := t.Queues
	result.DeadLetterKeys = maps.Clone(t.DeadLetterKeys)
	for i := range t.Kept {
		if q := &t.Kept[i]; t.DeadLetterKeys[q.Name] > 0 {
			result.Totals.Ready -= q.Ready
		}
	}
	return result
}
