package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// subject is a list, a stream, or a stream's group.
type subject struct {
	db                  int
	keyType, key, group string
}

func (a subject) compare(b subject) int {
	return cmp.Or(cmp.Compare(a.db, b.db), cmp.Compare(a.key, b.key), cmp.Compare(a.keyType, b.keyType), cmp.Compare(a.group, b.group))
}

// candidate is a subject with how much it needs to be seen.
type candidate struct {
	subject
	weight float64
}

func heaviestFirst(a, b candidate) int {
	if a.weight != b.weight {
		return cmp.Compare(b.weight, a.weight)
	}
	return a.compare(b.subject)
}

// roster is the subjects that have series of their own. Always taking the heaviest would break the series
// that an alert is following, and make new ones at every scrape. So a member keeps its place until it has
// been gone for a while, or until a stranger is over twice as heavy as it has lately been.
type roster map[subject]*member

type member struct {
	peak            float64 // as of weighed
	weighed, lastIn time.Time
}

const (
	// halfLife is how fast a member's peak is forgotten.
	halfLife = 5 * time.Minute
	// turnover is the share of the places that may be taken away in one scrape.
	turnover = 0.1
)

// choose returns up to limit members, in order, after considering those that exist now.
func (r roster) choose(found []candidate, limit int, now time.Time) []subject {
	for _, m := range r {
		m.peak *= math.Exp2(-float64(now.Sub(m.weighed)) / float64(halfLife))
		m.weighed = now
	}
	strangers := slices.DeleteFunc(found, func(c candidate) bool {
		m := r[c.subject]
		if m != nil {
			m.peak, m.lastIn = max(m.peak, c.weight), now
		}
		return m != nil
	})
	maps.DeleteFunc(r, func(_ subject, m *member) bool { return now.Sub(m.lastIn) > memory })

	var members []candidate
	for s, m := range r {
		members = append(members, candidate{s, m.peak})
	}
	slices.SortFunc(members, heaviestFirst)
	dismissLightest := func() {
		delete(r, members[len(members)-1].subject)
		members = members[:len(members)-1]
	}
	for len(r) > limit {
		dismissLightest()
	}
	outweighs := func(c candidate) bool { return len(members) > 0 && c.weight > 2*members[len(members)-1].weight }
	if len(r) == limit { // which saves sorting them all
		strangers = slices.DeleteFunc(strangers, func(c candidate) bool { return !outweighs(c) })
	}
	slices.SortFunc(strangers, heaviestFirst)

	changes := math.Ceil(turnover * float64(limit))
	for _, c := range strangers {
		if len(r) == limit {
			if changes--; changes < 0 || !outweighs(c) {
				break
			}
			dismissLightest()
		}
		r[c.subject] = &member{c.weight, now, now}
	}
	return slices.SortedFunc(maps.Keys(r), subject.compare)
}
