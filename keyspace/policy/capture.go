package policy

import (
	"slices"
	"strings"
)

// captures counts the rules with CAPTURE by what they have in common.
type captures struct {
	byKey   tally // that takes their messages
	byEvent tally // that their pattern names

	reached map[string]bool // see TakesCaptures; nil after any rule has changed
}

type tally map[string]int

func (t tally) add(name string, change int) {
	if t[name] += change; t[name] == 0 {
		delete(t, name)
	}
}

func (c *captures) count(r *rule, change int) {
	c.reached = nil
	if key := r.values.Capture; key != "" {
		c.byKey.add(key, change)
	}
	if event := r.capturedEvent(); event != "" {
		c.byEvent.add(event, change)
	}
}

// capturedEvent returns "expired" for a rule that captures __keyevent@0__:expired or __keyevent@*__:expired.
func (r *rule) capturedEvent() string {
	rest, isEvent := strings.CutPrefix(r.pattern, "__keyevent@")
	if _, event, _ := strings.Cut(rest, ":"); isEvent && r.values.Capture != "" && !strings.ContainsAny(event, `*?[\`) {
		return event
	}
	return ""
}

// Capturing reports whether any channel may be captured.
func (rs *Rules) Capturing() bool { return len(rs.captures.byKey) > 0 }

// TakesCaptures reports whether a key of this name may get captured messages, in any database: directly,
// or as dead letters.
func (rs *Rules) TakesCaptures(key []byte) bool {
	c := &rs.captures
	if c.reached == nil {
		c.reached = map[string]bool{}
		for stream := range c.byKey {
			c.reached[string(DefaultDeadLetterKey([]byte(stream)))] = true
		}
		followed := map[string]bool{}
		for name := range c.byKey {
			for ; name != "" && !followed[name]; name = rs.For([]byte(name)).DeadLetter {
				c.reached[name], followed[name] = true, true
			}
		}
	}
	return c.reached[string(key)]
}

// NamesEvents reports whether some pattern with CAPTURE spells out the name of a keyspace event. Such an
// event is captured whatever the settings are, since they may not outlast a restart as the policy does.
func (rs *Rules) NamesEvents() bool { return len(rs.captures.byEvent) > 0 }

// NamesEvent is NamesEvents for one event.
func (rs *Rules) NamesEvent(event string) bool { return rs.captures.byEvent[event] > 0 }

// NamesEventOf is NamesEvents for the patterns that match a channel.
func (rs *Rules) NamesEventOf(channel []byte) bool {
	return slices.ContainsFunc(rs.matching(channel), func(r *rule) bool { return r.capturedEvent() != "" })
}
