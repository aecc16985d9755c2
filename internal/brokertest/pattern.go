package brokertest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// variables holds the texts that a case has captured, by name.
type variables map[string]string

// pattern reports whether a reply is the expected one, and sets the variables that it captures.
type pattern func(Reply, variables) bool

// replyDelimiters end a bare word in a reply.
const replyDelimiters = " ]}"

var (
	integerRange = regexp.MustCompile(`^(-?\d+)\.\.(-?\d+)`)
	integer      = regexp.MustCompile(`^-?\d+`)
	slashed      = regexp.MustCompile(`^/((?:[^/\\]|\\.)*)/`)
	streamID     = regexp.MustCompile(`^\d+-\d+$`)
)

var wildcards = map[string]pattern{
	"<any>": func(Reply, variables) bool { return true },
	"<int>": func(r Reply, _ variables) bool { return r.Kind == Integer },
	"<id>":  func(r Reply, _ variables) bool { return r.Kind == Bulk && streamID.MatchString(r.Text) },
}

func parsePattern(text string) (pattern, error) {
	if isBareError(text) {
		return exactly(Error, text[1:]), nil
	}
	s := scanner{rest: text}
	match := s.pattern()
	if s.more() {
		s.fail("unexpected text after the reply: %s", s.rest)
	}
	return match, s.err
}

func (s *scanner) pattern() pattern {
	for kind, pair := range brackets {
		if s.skip(pair.open) {
			return s.aggregate(kind, kind != Set)
		}
	}
	if s.skip("unordered[") {
		return s.aggregate(Array, false)
	}
	if groups := s.find(variableName); groups != nil {
		return s.variable(groups[0])
	}
	if groups := s.find(slashed); groups != nil {
		return s.search(groups[1])
	}
	if groups := s.find(integerRange); groups != nil {
		low, _ := strconv.ParseInt(groups[1], 10, 64)
		high, _ := strconv.ParseInt(groups[2], 10, 64)
		return func(r Reply, _ variables) bool { return r.Kind == Integer && low <= r.Int() && r.Int() <= high }
	}
	return s.scalar()
}

func (s *scanner) scalar() pattern {
	if groups := s.find(integer); groups != nil {
		return exactly(Integer, groups[0])
	}
	if strings.HasPrefix(s.rest, `"`) {
		return exactly(Bulk, s.text(replyDelimiters))
	}
	for _, kind := range []Kind{Simple, Error, Double, BigNumber, Verbatim} {
		if s.skip(string(kind)) {
			return exactly(kind, s.text(replyDelimiters))
		}
	}
	name := s.text(replyDelimiters)
	if constant, ok := constants[name]; ok {
		return exactly(constant.Kind, constant.Text)
	}
	if wildcards[name] == nil {
		s.fail("not a reply: %q", name+s.rest)
	}
	return wildcards[name]
}

func exactly(kind Kind, text string) pattern {
	return func(r Reply, _ variables) bool { return r.Kind == kind && r.Text == text }
}

func (s *scanner) search(expression string) pattern {
	re, err := regexp.Compile(expression)
	if err != nil {
		s.fail("%w", err)
	}
	kinds := []Kind{Simple, Error, Bulk, Verbatim}
	return func(r Reply, _ variables) bool { return slices.Contains(kinds, r.Kind) && re.MatchString(r.Text) }
}

func (s *scanner) variable(name string) pattern {
	if !s.skip("=") {
		return func(r Reply, vars variables) bool {
			text, ok := vars[name]
			return ok && r.Text == text
		}
	}
	match := s.pattern()
	return func(r Reply, vars variables) bool {
		vars[name] = r.Text
		return match(r, vars)
	}
}

func (s *scanner) aggregate(kind Kind, ordered bool) pattern {
	var elems []pattern
	var openEnded bool
	for {
		if !s.more() {
			s.fail("missing %s", brackets[kind].close)
			return nil
		}
		if s.skip(brackets[kind].close) {
			break
		}
		if openEnded {
			s.fail("... must come last")
		} else if openEnded = s.skip("..."); !openEnded {
			elems = append(elems, s.pattern())
		}
	}
	return func(r Reply, vars variables) bool {
		if r.Kind != kind || len(r.Elems) < len(elems) || len(r.Elems) > len(elems) && !openEnded {
			return false
		}
		if !ordered {
			return matchUnordered(elems, r.Elems, vars)
		}
		return slices.EqualFunc(elems, r.Elems[:len(elems)], func(match pattern, elem Reply) bool {
			return match(elem, vars)
		})
	}
}

// matchUnordered gives each pattern the first free reply that it matches, so wildcards belong last.
func matchUnordered(patterns []pattern, replies []Reply, vars variables) bool {
	free := slices.Clone(replies)
	for _, match := range patterns {
		i := slices.IndexFunc(free, func(r Reply) bool { return match(r, vars) })
		if i < 0 {
			return false
		}
		free = slices.Delete(free, i, i+1)
	}
	return true
}
