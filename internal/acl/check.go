package acl

import (
	"bytes"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/internal/glob"
)

// Reason is why something was refused. Of several, the greatest is the most telling.
type Reason uint8

// The reasons. All but Allowed and DeniedSortPattern appear in the log.
const (
	Allowed Reason = iota
	DeniedCommand
	DeniedKey
	DeniedChannel
	// DeniedSortPattern is SORT's BY or GET, which can read any key, without the right to.
	DeniedSortPattern
	DeniedAuth
	DeniedCertificate
	Reasons
)

func (r Reason) String() string {
	return [Reasons]string{"", "command", "key", "channel", "sort", "auth", "tls-cert"}[r]
}

// Verdict is the outcome of a check.
type Verdict struct {
	Reason Reason
	// Object is the command, key, channel or option that was refused.
	Object []byte

	progress int // how many keys or channels had passed
}

// Unrestricted reports whether Check allows everything.
func (u *User) Unrestricted() bool {
	return slices.ContainsFunc(u.Selectors, func(s Selector) bool {
		return s.allKeys && s.allChannels && !slices.Contains(s.allowed, false)
	})
}

// Check says whether the user may run a command with these words, whose number must suit it.
func (u *User) Check(cmd *Command, words [][]byte) (verdict Verdict) {
	for i := range u.Selectors {
		v := u.Selectors[i].check(cmd, words)
		if v.Reason == Allowed {
			return v
		}
		if v.Reason > verdict.Reason || v.Reason == verdict.Reason && v.progress > verdict.progress {
			verdict = v
		}
	}
	if verdict.Reason == DeniedCommand {
		verdict.Object = []byte(cmd.name)
	}
	return verdict
}

// MayReceive reports whether the user may stay subscribed to a channel or pattern.
func (u *User) MayReceive(name string, isPattern bool) bool {
	return slices.ContainsFunc(u.Selectors, func(s Selector) bool { return s.allowsChannel([]byte(name), isPattern) })
}

func (s *Selector) check(cmd *Command, words [][]byte) Verdict {
	if !s.allowsCommand(cmd, words) {
		return Verdict{Reason: DeniedCommand}
	}
	if !s.allKeys {
		if v := s.checkKeys(cmd, words); v.Reason != Allowed {
			return v
		}
	}
	if cmd.channels == noChannels {
		return Verdict{}
	}
	channels := words[1:]
	if cmd.channels == firstIsChannel {
		channels = channels[:1]
	}
	for i, channel := range channels {
		if !s.allowsChannel(channel, cmd.channels == allArePatterns) {
			return Verdict{DeniedChannel, channel, i}
		}
	}
	return Verdict{}
}

func (s *Selector) allowsCommand(cmd *Command, words [][]byte) bool {
	if s.allowed[cmd.index] || cmd.flags.Has(command.NoAuth) {
		return true
	}
	return len(words) > 1 && slices.ContainsFunc(s.firstArgs[cmd.index], func(arg string) bool { return bytes.EqualFold(words[1], []byte(arg)) })
}

func (s *Selector) checkKeys(cmd *Command, words [][]byte) Verdict {
	passed := 0
	for i := range cmd.keys {
		spec := &cmd.keys[i]
		flags := spec.FlagsFor(words)
		if flags&command.NotKey != 0 {
			continue
		}
		var needed keyRights
		if flags&command.Access != 0 {
			needed |= read
		}
		if flags&(command.Insert|command.Update|command.Delete) != 0 {
			needed |= write
		}
		keys, _ := spec.Find(words) // the command itself refuses words that are malformed
		for _, key := range keys {
			if !s.allowsKey(key, needed) {
				return Verdict{DeniedKey, key, passed}
			}
			passed++
		}
	}
	if cmd.sorts && !slices.Contains(s.keys, keyPattern{"*", read}) {
		if option := sortPatternOption(words); option != "" {
			return Verdict{Reason: DeniedSortPattern, Object: []byte(option)}
		}
	}
	return Verdict{}
}

func (s *Selector) allowsKey(key []byte, needed keyRights) bool {
	for _, k := range s.keys {
		if k.rights&needed == needed && glob.Match(k.pattern, key) {
			return true
		}
	}
	return false
}

// allowsChannel compares a pattern literally, since it may match more than a rule that matches it.
func (s *Selector) allowsChannel(name []byte, isPattern bool) bool {
	return s.allChannels || slices.ContainsFunc(s.channels, func(rule string) bool {
		return isPattern && rule == string(name) || !isPattern && glob.Match(rule, name)
	})
}

// sortPatternOption returns the first option of SORT that reads other keys, if there is one.
func sortPatternOption(words [][]byte) string {
	for i := 2; i+1 < len(words); i++ {
		switch option := words[i]; {
		case command.Is(option, "GET"):
			return "GET"
		case command.Is(option, "BY") && bytes.Contains(words[i+1], []byte("*")):
			return "BY"
		case command.Is(option, "BY") || command.Is(option, "STORE"):
			i++
		}
	}
	return ""
}
