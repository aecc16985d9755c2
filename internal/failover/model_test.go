package failover

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"example.org/broker/internal/brokertest"
)

// state is what one key holds. It is never changed in place.
type state struct {
	values    []string // a list's elements, a stream's entries, or a register's one value
	hasGroup  bool
	delivered int
	pending   []string
}

func (s state) with(value string) state {
	s.values = append(slices.Clip(s.values), value)
	return s
}

// operation is a command on one key, and what it should do.
type operation struct {
	kind, key string
	args      []string
	writes    bool
	// apply returns the next state and the outcome.
	apply func(state) (state, string)
	// outcome takes from a reply what apply predicts. Without it, that is the reply's text.
	outcome func(brokertest.Reply) string
}

// unknown is the outcome of a write that got no reply. It returns after all else, so it may take effect at
// any time from its call on, or where nobody sees it.
const unknown = "?"

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, output any) (bool, any) {
		after, outcome := input.(operation).apply(before.(state))
		return output == outcome || output == unknown, after
	},
	Equal: func(one, other any) bool {
		a, b := one.(state), other.(state)
		return a.hasGroup == b.hasGroup && a.delivered == b.delivered && slices.Equal(a.values, b.values) && slices.Equal(a.pending, b.pending)
	},
	DescribeOperation: func(input, output any) string { return fmt.Sprintf("%v: %q", input.(operation).args, output) },
}

func read(see func(state) any, args ...string) operation {
	return operation{kind: args[0], key: args[1], args: args, apply: func(s state) (state, string) { return s, fmt.Sprint(see(s)) }}
}

func write(apply func(state) (state, string), args ...string) operation {
	return operation{kind: args[0], key: args[1], args: args, apply: apply, writes: true}
}

func (o operation) shownBy(outcome func(brokertest.Reply) string) operation {
	o.outcome = outcome
	return o
}

func length(s state) any   { return len(s.values) }
func contents(s state) any { return strings.Join(s.values, " ") }

// A family is the operations on one type of key. Each value that they are given is a new number.
type family struct {
	name string
	// reads show all of a key's state between them.
	reads  func(key string) []operation
	writes func(key, value string, seen sighting) []operation
}

// sighting is the last value that a client got from a key, with its ID if it is an entry.
type sighting struct{ id, value string }

var families = []family{{"register", registerReads, registerWrites}, {"list", listReads, listWrites}, {"stream", streamReads, streamWrites}}

func (f family) choose(random *rand.Rand, key, value string, seen sighting, mayWrite bool) operation {
	if mayWrite && random.IntN(3) > 0 {
		return pick(random, f.writes(key, value, seen)...)
	}
	return pick(random, f.reads(key)...)
}

func registerReads(key string) []operation { return []operation{read(contents, "GET", key)} }

func registerWrites(key, value string, seen sighting) []operation {
	set := func(state) (state, string) { return state{}.with(value), "OK" }
	swap := write(func(s state) (state, string) {
		if slices.Equal(s.values, []string{seen.value}) {
			return set(s)
		}
		return s, ""
	}, "SET", key, value, "IFEQ", seen.value)
	swap.kind = "SET IFEQ"
	return []operation{write(set, "SET", key, value), swap, write(func(s state) (state, string) {
		number, _ := strconv.Atoi(strings.Join(s.values, "")) // a missing key counts as 0
		next := strconv.Itoa(number + 1)
		return state{}.with(next), next
	}, "INCR", key)}
}

func listReads(key string) []operation {
	return []operation{
		read(length, "LLEN", key),
		read(contents, "LRANGE", key, "0", "-1").shownBy(func(r brokertest.Reply) string { return strings.Join(r.Strings(), " ") }),
	}
}

func listWrites(key, value string, _ sighting) []operation {
	push := write(func(s state) (state, string) { return s.with(value), strconv.Itoa(len(s.values) + 1) }, "RPUSH", key, value)
	pop := func(s state) (state, string) {
		if len(s.values) == 0 {
			return s, ""
		}
		return state{values: s.values[1:]}, s.values[0]
	}
	return []operation{
		push, push, write(pop, "LPOP", key),
		write(pop, "BLPOP", key, "0.1").shownBy(func(r brokertest.Reply) string { return r.Field(key).Text }),
	}
}

// entriesIn finds the entries in a reply, however deep.
func entriesIn(r brokertest.Reply) (entries []sighting) {
	if len(r.Elems) == 2 && r.Elems[1].Field("value").Kind != 0 {
		return []sighting{{r.Elems[0].Text, r.Elems[1].Field("value").Text}}
	}
	for _, elem := range r.Elems {
		entries = append(entries, entriesIn(elem)...)
	}
	return entries
}

func valuesIn(r brokertest.Reply) string {
	var values []string
	for _, entry := range entriesIn(r) {
		values = append(values, entry.value)
	}
	return strings.Join(values, " ")
}

func streamReads(key string) []operation {
	return []operation{
		read(length, "XLEN", key),
		read(contents, "XRANGE", key, "-", "+").shownBy(valuesIn),
		read(func(s state) any {
			if !s.hasGroup {
				return "NOGROUP"
			}
			return len(s.pending)
		}, "XPENDING", key, "workers").shownBy(func(r brokertest.Reply) string { return r.Elems[0].Text }),
	}
}

func streamWrites(key, value string, seen sighting) []operation {
	add := write(func(s state) (state, string) { return s.with(value), "" }, "XADD", key, "*", "value", value).
		shownBy(func(brokertest.Reply) string { return "" }) // history.checkID has the IDs
	create := write(func(s state) (state, string) {
		if s.hasGroup {
			return s, "BUSYGROUP"
		}
		s.hasGroup = true
		return s, "OK"
	}, "XGROUP", "CREATE", key, "workers", "0", "MKSTREAM")
	take := write(func(s state) (state, string) {
		switch {
		case !s.hasGroup:
			return s, "NOGROUP"
		case s.delivered == len(s.values):
			return s, ""
		}
		next := s.values[s.delivered]
		s.delivered, s.pending = s.delivered+1, append(slices.Clip(s.pending), next)
		return s, next
	}, "XREADGROUP", "GROUP", "workers", "worker", "COUNT", "1", "BLOCK", "100", "STREAMS", key, ">").shownBy(valuesIn)
	create.key, take.key = key, key
	if seen.id == "" {
		return []operation{add, add, create, take, take}
	}
	ack := write(func(s state) (state, string) {
		before := len(s.pending)
		s.pending = slices.DeleteFunc(slices.Clone(s.pending), func(v string) bool { return v == seen.value })
		return s, strconv.Itoa(before - len(s.pending))
	}, "XACK", key, "workers", seen.id)
	return []operation{add, add, take, ack, ack}
}

func TestTheModelTellsSoundHistoriesFromOthers(t *testing.T) {
	type step struct {
		operation
		outcome string
	}
	set := func(value string) operation { return registerWrites("k", value, sighting{})[0] }
	get, push, pop := registerReads("k")[0], listWrites("k", "1", sighting{})[0], listWrites("k", "", sighting{})[2]
	stream := streamWrites("k", "1", sighting{})
	add, create, take := stream[0], stream[2], stream[3]
	for name, c := range map[string]struct {
		steps []step
		sound bool
	}{
		"a write in doubt happens late":  {[]step{{set("1"), unknown}, {get, ""}, {get, "1"}}, true},
		"a write in doubt never happens": {[]step{{push, unknown}, {pop, ""}}, true},
		"a write in doubt is undone":     {[]step{{set("1"), unknown}, {get, "1"}, {get, ""}}, false},
		"a stale read":                   {[]step{{set("1"), "OK"}, {set("2"), "OK"}, {get, "1"}}, false},
		"a lost push":                    {[]step{{push, "1"}, {pop, ""}}, false},
		"a job is popped twice":          {[]step{{push, unknown}, {pop, "1"}, {pop, "1"}}, false},
		"an entry is delivered twice":    {[]step{{create, "OK"}, {add, ""}, {take, "1"}, {take, "1"}}, false},
	} {
		var h history
		for i, s := range c.steps {
			h.add(0, s.operation, int64(2*i), int64(2*i+1), s.outcome)
		}
		if sound := porcupine.CheckOperations(model, h.byKey["k"]); sound != c.sound {
			t.Errorf("%s: sound is %t", name, sound)
		}
	}
}
