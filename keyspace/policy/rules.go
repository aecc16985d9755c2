package policy

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/glob"
	"example.org/broker/storage"
)

const (
	// MaxRules is the number of patterns that can have a policy.
	MaxRules = 10_000
	// maxBlends bounds the combinations of rules that are remembered.
	maxBlends = 4 * MaxRules
)

// Rules are the patterns that have a policy. Each option of a name comes from the most specific matching
// pattern that gives it. Only one goroutine may use Rules, even for lookups.
type Rules struct {
	chunks    *storage.Chunks
	byPattern map[string]*rule
	index     glob.Index[*rule]
	captures  captures

	none    blend // of no rule, and so the root of all blends
	blends  int
	matches []*rule
	// A pipeline asks for the same name many times over.
	lastName []byte
	last     *blend
}

// rule never changes once it is in Rules.
type rule struct {
	storage.Chunk
	Options
	pattern                  string
	literals, stars, singles int
}

// bySpecificity puts first the pattern with the most literal bytes, then that with the most wildcards for
// one byte, then that with the fewest stars, and then the one that sorts last, as a letter does after a star.
func bySpecificity(a, b *rule) int {
	return cmp.Or(b.literals-a.literals, b.singles-a.singles, a.stars-b.stars, strings.Compare(b.pattern, a.pattern))
}

// blend is what some rules give together, and leads to the blends with one less specific rule more.
type blend struct {
	Options
	with map[*rule]*blend
}

// NewRules returns no rules.
func NewRules(chunks *storage.Chunks) *Rules {
	return &Rules{chunks: chunks, byPattern: map[string]*rule{}, captures: captures{byKey: tally{}, byEvent: tally{}}}
}

// Len is the number of patterns.
func (rs *Rules) Len() int { return len(rs.byPattern) }

// For returns the policy of a key or a channel, which is never nil.
func (rs *Rules) For(name []byte) *Policy {
	if len(rs.byPattern) == 0 {
		return &rs.none.values
	}
	return &rs.blendFor(name).values
}

// Exactly returns only what the pattern that spells a name out, without wildcards, gives it.
func (rs *Rules) Exactly(name []byte) *Policy {
	if matches := rs.matching(name); len(matches) > 0 && matches[0].stars+matches[0].singles == 0 {
		return &matches[0].values
	}
	return &rs.none.values
}

// Effective returns the options that apply to a name, with the key that its dead letters go to.
func (rs *Rules) Effective(name []byte) Options {
	o := rs.blendFor(name).Options
	if o.given.has(deadLetterOption) || o.values.MaxDeliveries != 0 {
		o.values.DeadLetter = string(o.values.DeadLetterKey(name))
		o.given |= 1 << deadLetterOption
	}
	return o
}

func (rs *Rules) matching(name []byte) []*rule {
	if rs.matches = rs.index.AppendMatches(rs.matches[:0], name); len(rs.matches) > 1 {
		slices.SortFunc(rs.matches, bySpecificity)
	}
	return rs.matches
}

func (rs *Rules) blendFor(name []byte) *blend {
	if rs.last != nil && string(name) == string(rs.lastName) {
		return rs.last
	}
	if rs.blends > maxBlends {
		rs.forgetBlends()
	}
	b := &rs.none
	for _, r := range rs.matching(name) {
		next := b.with[r]
		if next == nil {
			if b.with == nil {
				b.with = map[*rule]*blend{}
			}
			next = &blend{Options: b.over(r.Options)}
			b.with[r] = next
			rs.blends++
		}
		b = next
	}
	if len(name) <= MaxName {
		rs.lastName, rs.last = append(rs.lastName[:0], name...), b
	}
	return b
}

func (rs *Rules) forgetBlends() { rs.none.with, rs.blends, rs.last = nil, 0, nil }

// Get returns a pattern's own options, which are none if it has no policy.
func (rs *Rules) Get(pattern string) Options {
	if r := rs.byPattern[pattern]; r != nil {
		return r.Options
	}
	return Options{}
}

// All yields the patterns in order, with their options.
func (rs *Rules) All() iter.Seq2[string, Options] {
	return func(yield func(string, Options) bool) {
		for _, pattern := range slices.Sorted(maps.Keys(rs.byPattern)) {
			if !yield(pattern, rs.Get(pattern)) {
				return
			}
		}
	}
}

// Put replaces a pattern's options. With none, it has no policy any more.
func (rs *Rules) Put(pattern string, o Options) error {
	switch old := rs.byPattern[pattern]; {
	case old != nil:
		rs.remove(old)
	case len(pattern) > MaxName:
		return command.Errorf("ERR a policy's pattern can have at most %d bytes", MaxName)
	case len(rs.byPattern) >= MaxRules:
		return command.Errorf("ERR there can be at most %d policies", MaxRules)
	}
	if o.given != 0 {
		rs.add(&rule{pattern: pattern, Options: o})
	}
	rs.forgetBlends()
	return nil
}

func (rs *Rules) add(r *rule) {
	r.literals, r.stars, r.singles = glob.Shape(r.pattern)
	rs.byPattern[r.pattern] = r
	rs.index.Add(r.pattern, r)
	rs.captures.count(r, +1)
}

func (rs *Rules) remove(r *rule) {
	rs.chunks.Forget(r, len(r.pattern))
	delete(rs.byPattern, r.pattern)
	rs.index.Remove(r.pattern)
	rs.captures.count(r, -1)
}

// Encode writes the rules' part of the root of a checkpoint:
//
//	root: ..., the number of rules, a child for each
//	rule: pattern, the number of words, the words: an option's name and its value, as text, in turn
func (rs *Rules) Encode(e *storage.Encoder) {
	e.Count(len(rs.byPattern))
	for _, r := range rs.byPattern {
		e.Child(r)
	}
}

func (r *rule) Encode(e *storage.Encoder) {
	e.String(r.pattern)
	e.List(r.Words())
}

// DecodeRules reads what Encode wrote. A root of format 1 ends before that part.
func DecodeRules(d *storage.Decoder) *Rules {
	rs := NewRules(d.Chunks())
	if !d.More() {
		return rs
	}
	for range d.Count() {
		r := &rule{}
		stored := d.LoadChild(r)
		if d.Chunks().Survey().Skip(r, "a policy, with its pattern") {
			continue
		}
		r.pattern = stored.String()
		var words [][]byte
		for range stored.Count() {
			words = append(words, stored.Bytes())
		}
		var err error
		if r.Options, err = r.With(words, 0); err != nil {
			d.Malformed("a policy with an unknown option")
		}
		rs.add(r)
	}
	return rs
}
