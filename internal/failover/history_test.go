package failover

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/anishathalye/porcupine"

	"example.org/broker/internal/brokertest"
)

// Checking takes time that is exponential in a key's writes in doubt. So clients move on to a new key when
// the operations on one weigh keyLife.
const (
	keyLife       = 80
	weightOfDoubt = 16
)

// history is what the clients have seen.
type history struct {
	mu        sync.Mutex
	byKey     map[string][]porcupine.Operation
	weights   map[string]int // by family
	completed map[string]int // by kind
	ids       map[string]string
	inDoubt   int
	writes    int // that were acknowledged
}

func (h *history) keyOf(f family) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return fmt.Sprint(f.name, ":", h.weights[f.name]/keyLife)
}

func (h *history) add(client int, o operation, called, returned int64, outcome string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byKey == nil {
		h.byKey, h.weights, h.completed, h.ids = map[string][]porcupine.Operation{}, map[string]int{}, map[string]int{}, map[string]string{}
	}
	family, _, _ := strings.Cut(o.key, ":")
	if outcome == unknown {
		returned = math.MaxInt64
		h.inDoubt++
		h.weights[family] += weightOfDoubt
	} else {
		h.completed[o.kind]++
		h.weights[family]++
		if o.writes {
			h.writes++
		}
	}
	h.byKey[o.key] = append(h.byKey[o.key], porcupine.Operation{ClientId: client, Input: o, Call: called, Output: outcome, Return: returned})
}

// checkID makes sure that an entry keeps its ID from leader to leader.
func (h *history) checkID(entry sighting) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if id, seen := h.ids[entry.value]; seen && id != entry.id {
		return fmt.Errorf("the entry with the value %s had the ID %s, and now has %s", entry.value, id, entry.id)
	}
	h.ids[entry.value] = entry.id
	return nil
}

func (h *history) acknowledged() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.writes
}

func (h *history) hasEveryKind() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range families {
		for _, o := range slices.Concat(f.reads(""), f.writes("", "", sighting{}), f.writes("", "", sighting{id: "1"})) {
			if h.completed[o.kind] == 0 {
				return false
			}
		}
	}
	return true
}

func (h *history) String() string {
	var completed int
	for _, count := range h.completed {
		completed += count
	}
	return fmt.Sprintf("%d operations completed and %d in doubt", completed, h.inDoubt)
}

// readEverything ends each key's history with reads of all of it, in which a lost write shows.
func (r *run) readEverything() {
	c := r.newClient(0)
	defer c.hangUp()
	for _, key := range slices.Sorted(maps.Keys(r.history.byKey)) {
		f := families[slices.IndexFunc(families, func(f family) bool { return strings.HasPrefix(key, f.name) })]
		for _, o := range f.reads(key) {
			r.await(fmt.Sprint(o.args, " is answered"), func() bool { return c.connect() && c.perform(o) })
		}
	}
}

func (r *run) checkHistory() {
	for key, operations := range r.history.byKey {
		if result, details := porcupine.CheckOperationsVerbose(model, operations, brokertest.Patience); result != porcupine.Ok {
			var page bytes.Buffer
			r.must(porcupine.Visualize(model, details, &page))
			r.t.Fatalf("the history of %s is not shown to be linearizable (%s): see %s", key, result, r.keep("*.html", page.Bytes()))
		}
	}
}
