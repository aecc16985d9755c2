package policy

import (
	"slices"
	"strings"
)

// captures counts the rules with CAPTURE by what they have in common.
type captures struct {
	byKey   tally // that may take their messages
	byEvent tally // that their pattern names
}

type tally map[string]int

func (t tally) add(name string, change int) {
	if t[name] += change; t[name] == 0 {
		delete(t, name)
	}
}

func (c *captures) count(r *rule, change int) {
	if key := r.values.Capture; key != "" {
		c.byKey.add(key, change)
		c.byKey.add(string(DefaultDeadLetterKey([]byte(key))), change)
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

// TakesCaptures reports whether a key of this name may get captured messages, in any database.
func (rs *Rules) TakesCaptures(key []byte) bool { return rs.captures.byKey[string(key)] > 0 }

// NamesEvents reports whether some pattern with CAPTURE spells out the name of a keyspace event. Such an
// event is captured whatever the settings are, since they may not outlast a restart as the policy does.
func (rs *Rules) NamesEvents() bool { return len(rs.captures.byEvent) > 0 }

// NamesEvent is NamesEvents for one event.
func (rs *Rules) NamesEvent(event string) bool { return rs.captures.byEvent[event] > 0 }

// NamesEventOf is NamesEvents for the patterns that match a channel.
func (rs *Rules) NamesEventOf(channel []byte) bool {
	return slices.ContainsFunc(rs.matching(channel), func(r *rule) bool { return r.capturedEvent() != "" })
}
