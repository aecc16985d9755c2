package glob

import (
	"slices"
	"strings"
)

// maxLiteral bounds the literals in an index, and with that the steps from one position of a text.
const maxLiteral = 64

// Index finds which of many patterns match a text without trying them all. It files each under one run
// of its literal bytes, which every match must begin with, end with or contain. The zero value is empty.
type Index[T any] struct {
	tries   [anchors]trie[T]
	lookups uint64
}

// anchor is where in a text a literal must stand, from the cheapest to look for to the dearest.
type anchor int

const (
	atStart anchor = iota
	atEnd          // such a literal is filed backwards
	anywhere
	anchors
)

type literal struct {
	anchor anchor
	text   string
}

type filed[T any] struct {
	pattern string
	value   T
}

// Add files a pattern that is not in the index, under the literal that it shares with the fewest others.
func (x *Index[T]) Add(pattern string, value T) {
	best := slices.MinFunc(literalsOf(pattern), func(a, b literal) int { return len(x.under(a)) - len(x.under(b)) })
	node := x.tries[best.anchor].grow(best.text)
	node.patterns = append(node.patterns, filed[T]{pattern, value})
}

// Remove takes a pattern out of the index.
func (x *Index[T]) Remove(pattern string) {
	for _, l := range literalsOf(pattern) {
		if i := slices.IndexFunc(x.under(l), func(f filed[T]) bool { return f.pattern == pattern }); i >= 0 {
			node := x.tries[l.anchor].find(l.text)
			node.patterns = slices.Delete(node.patterns, i, i+1)
			x.tries[l.anchor].prune(l.text)
			return
		}
	}
}

func (x *Index[T]) under(l literal) []filed[T] {
	if node := x.tries[l.anchor].find(l.text); node != nil {
		return node.patterns
	}
	return nil
}

// AppendMatches appends the values of the patterns that match a text, each once.
func (x *Index[T]) AppendMatches(values []T, text []byte) []T {
	x.lookups++
	values = x.collect(values, &x.tries[atStart], text, text)
	if root := &x.tries[atEnd]; len(root.children) > 0 && len(text) > 0 && root.child(text[len(text)-1]) != nil {
		var buffer [maxLiteral]byte
		end := buffer[:copy(buffer[:], text[max(len(text)-maxLiteral, 0):])]
		slices.Reverse(end)
		values = x.collect(values, root, end, text)
	}
	if root := &x.tries[anywhere]; len(root.children) > 0 {
		for i, b := range text {
			if root.child(b) != nil {
				values = x.collect(values, root, text[i:], text)
			}
		}
	}
	return values
}

// collect tries the patterns whose literals path begins with.
func (x *Index[T]) collect(values []T, node *trie[T], path, text []byte) []T {
	for {
		if len(node.patterns) > 0 && node.tried != x.lookups {
			node.tried = x.lookups
			for _, f := range node.patterns {
				if Match(f.pattern, text) {
					values = append(values, f.value)
				}
			}
		}
		if len(path) == 0 {
			return values
		}
		if node = node.child(path[0]); node == nil || len(path) < len(node.edge) || string(path[:len(node.edge)]) != node.edge {
			return values
		}
		path = path[len(node.edge):]
	}
}

// literalsOf returns what a pattern can be filed under, the cheapest first. One without any literal byte
// gets the empty start, which every text has.
func literalsOf(pattern string) []literal {
	const maxCandidates = 8

	var found []literal
	for start, run := 0, []byte(nil); start < len(pattern); run = run[:0] {
		p := start
		for ; p < len(pattern) && !isWild(pattern[p]); p = skipToken(pattern, p) {
			run = append(run, pattern[skipToken(pattern, p)-1])
		}
		l := literal{anchor: anywhere}
		switch {
		case start == 0:
			l.anchor = atStart
		case p == len(pattern):
			l.anchor = atEnd
			slices.Reverse(run)
		}
		if len(run) > 0 && (l.anchor != anywhere || len(found) < maxCandidates) {
			l.text = string(run[:min(len(run), maxLiteral)])
			found = append(found, l)
		}
		start = skipToken(pattern, p)
	}
	if found == nil {
		return []literal{{}}
	}
	slices.SortStableFunc(found, func(a, b literal) int { return int(a.anchor - b.anchor) })
	return found
}

// Shape counts a pattern's literal bytes, its stars, and its other wildcards, which match one byte each.
func Shape(pattern string) (literals, stars, singles int) {
	for p := 0; p < len(pattern); p = skipToken(pattern, p) {
		switch {
		case pattern[p] == '*':
			stars++
		case isWild(pattern[p]):
			singles++
		default:
			literals++
		}
	}
	return literals, stars, singles
}

func isWild(b byte) bool { return b == '*' || b == '?' || b == '[' }

// skipToken returns where the token after the one at p begins.
func skipToken(pattern string, p int) int {
	if p < len(pattern) {
		p, _ = matchByte(pattern, p, 0)
	}
	return p
}

// trie is a node of a radix tree of literals.
type trie[T any] struct {
	edge     string // the bytes between the parent and this node
	initials []byte // of the children's edges
	children []*trie[T]
	patterns []filed[T]
	tried    uint64 // the last lookup that came here
}

func (t *trie[T]) child(initial byte) *trie[T] {
	for i, b := range t.initials {
		if b == initial {
			return t.children[i]
		}
	}
	return nil
}

func (t *trie[T]) find(path string) *trie[T] {
	for path != "" {
		if t = t.child(path[0]); t == nil || !strings.HasPrefix(path, t.edge) {
			return nil
		}
		path = path[len(t.edge):]
	}
	return t
}

// grow returns the node for a path, which it makes if need be.
func (t *trie[T]) grow(path string) *trie[T] {
	for path != "" {
		next := t.child(path[0])
		if next == nil {
			next = &trie[T]{edge: path}
			t.initials, t.children = append(t.initials, path[0]), append(t.children, next)
		}
		shared := 0
		for shared < min(len(path), len(next.edge)) && path[shared] == next.edge[shared] {
			shared++
		}
		if shared < len(next.edge) {
			lower := *next
			lower.edge = next.edge[shared:]
			*next = trie[T]{edge: next.edge[:shared], initials: []byte{lower.edge[0]}, children: []*trie[T]{&lower}}
		}
		t, path = next, path[shared:]
	}
	return t
}

// prune removes the nodes on a path that neither hold patterns nor branch.
func (t *trie[T]) prune(path string) {
	if path == "" {
		return
	}
	i := slices.Index(t.initials, path[0])
	next := t.children[i]
	next.prune(path[len(next.edge):])
	switch {
	case len(next.patterns) > 0:
	case len(next.children) == 0:
		t.initials, t.children = slices.Delete(t.initials, i, i+1), slices.Delete(t.children, i, i+1)
	case len(next.children) == 1:
		t.children[i] = next.children[0]
		t.children[i].edge = next.edge + t.children[i].edge
	}
}
