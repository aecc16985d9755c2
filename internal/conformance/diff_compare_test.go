package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
)

// normalizer changes a successful reply in place. It must bear with a reply of the wrong shape.
type normalizer func(args []string, r *reply)

// Kinds that normalizers give to integers that need not be equal.
const (
	clockMillis  brokertest.Kind = 'm' // read off the clock, in milliseconds
	clockSeconds brokertest.Kind = 's' // read off the clock, in seconds
	unchecked    brokertest.Kind = '?' // on Redis's side, matches anything
)

// loosen gives r one of the kinds above. Negative numbers stand for "none" or "never", and stay exact.
func loosen(r *reply, kind brokertest.Kind) {
	if r != nil && r.Kind == brokertest.Integer && r.Int() >= 0 {
		r.Kind = kind
	}
}

// at returns the element of r at index i, or nil if there is none.
func at(r *reply, i int) *reply {
	if i >= len(r.Elems) {
		return nil
	}
	return &r.Elems[i]
}

// each calls f with every element of r.
func each(r *reply, f func(*reply)) {
	for i := 0; r != nil && i < len(r.Elems); i++ {
		f(&r.Elems[i])
	}
}

func sortElements(_ []string, r *reply) { sortReplies(r.Elems) }

func sortReplies(replies []reply) {
	slices.SortFunc(replies, func(a, b reply) int { return strings.Compare(a.String(), b.String()) })
}

// difference is the first place where two replies disagree.
type difference struct {
	path      []int
	got, want reply
}

func (d *difference) String() string {
	if len(d.path) == 0 {
		return "the replies differ"
	}
	return fmt.Sprintf("the replies differ at %v: broker %.300s, redis %.300s", d.path, printable(d.got), printable(d.want))
}

// firstDifference returns nil if the replies agree, with clock readings at most slack apart.
func firstDifference(got, want reply, slack time.Duration) *difference {
	if want.Kind == unchecked {
		return nil
	}
	if got.Kind != want.Kind || !sameText(got, want, slack) {
		return &difference{got: got, want: want}
	}
	for i := range min(len(got.Elems), len(want.Elems)) {
		if d := firstDifference(got.Elems[i], want.Elems[i], slack); d != nil {
			d.path = slices.Insert(d.path, 0, i)
			return d
		}
	}
	if len(got.Elems) != len(want.Elems) {
		return &difference{got: got, want: want}
	}
	return nil
}

func sameText(got, want reply, slack time.Duration) bool {
	switch want.Kind {
	case clockMillis:
		return distance(got, want) <= slack.Milliseconds()
	case clockSeconds:
		return distance(got, want) <= int64(slack.Seconds())+1
	}
	return got.Text == want.Text
}

func distance(a, b reply) int64 { return max(a.Int()-b.Int(), b.Int()-a.Int()) }

// printable turns loosened integers back into plain ones.
func printable(r reply) reply {
	if r.Kind == clockMillis || r.Kind == clockSeconds || r.Kind == unchecked {
		r.Kind = brokertest.Integer
	}
	r.Elems = slices.Clone(r.Elems)
	each(&r, func(elem *reply) { *elem = printable(*elem) })
	return r
}

func TestComparisonForgivesOnlyTheClock(t *testing.T) {
	number := func(kind brokertest.Kind, text string) reply {
		r := reply{Kind: brokertest.Integer, Text: text}
		loosen(&r, kind)
		return reply{Kind: brokertest.Array, Elems: []reply{r}}
	}
	for _, c := range []struct {
		got, want reply
		agree     bool
	}{
		{number(clockMillis, "1000"), number(clockMillis, "1050"), true},
		{number(clockMillis, "1000"), number(clockMillis, "1051"), false},
		{number(clockMillis, "-1"), number(clockMillis, "0"), false},
		{number(clockSeconds, "9"), number(clockSeconds, "10"), true},
		{number(clockSeconds, "8"), number(clockSeconds, "10"), false},
		{number(unchecked, "1"), number(unchecked, "9000"), true},
		{number(brokertest.Integer, "1"), number(brokertest.Bulk, "1"), false},
		{number(brokertest.Integer, "1"), reply{Kind: brokertest.Array}, false},
		{reply{Kind: brokertest.NullBulk}, reply{Kind: brokertest.NullArray}, false},
	} {
		if d := firstDifference(c.got, c.want, 50*time.Millisecond); (d == nil) != c.agree {
			t.Errorf("%s and %s: agree = %t, want %t", printable(c.got), printable(c.want), d == nil, c.agree)
		}
	}
}
