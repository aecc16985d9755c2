package acl

import (
	"maps"
	"slices"
	"strings"
)

// RuleError says what is wrong with a rule, in Redis's words.
type RuleError string

func (e RuleError) Error() string { return string(e) }

const (
	errSyntax         RuleError = "Syntax error"
	errUnknownName    RuleError = "Unknown command or category name in ACL"
	errSubcommandArg  RuleError = "Allowing first-arg of a subcommand is not supported"
	errNoSuchPassword RuleError = "The password you are trying to remove from the user does not exist"
	errBadHash        RuleError = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"

	errAfterAllKeys RuleError = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. " +
		"Try 'resetkeys' to start with an empty list of patterns"
	errAfterAllChannels RuleError = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. " +
		"Try 'resetchannels' to start with an empty list of channels"
)

// Selector is one set of rights. A command needs all of its rights from the same one.
type Selector struct {
	fromAll   bool             // the command rules start from +@all, not -@all
	rules     []string         // those that still matter, in order
	allowed   []bool           // their outcome, by Command.index
	firstArgs map[int][]string // with which a command is allowed all the same

	allKeys bool
	keys    []keyPattern

	allChannels bool
	channels    []string
}

type keyPattern struct {
	pattern string
	rights  keyRights
}

type keyRights uint8

const (
	read keyRights = 1 << iota
	write
)

func (s *Selector) clone() Selector {
	clone := *s
	clone.rules, clone.allowed, clone.firstArgs = slices.Clone(s.rules), slices.Clone(s.allowed), maps.Clone(s.firstArgs)
	clone.keys, clone.channels = slices.Clone(s.keys), slices.Clone(s.channels)
	return clone
}

func (s *Selector) apply(rule string, catalog *Catalog) error {
	if rule == "" || !isWord(rule) {
		return errSyntax
	}
	switch lower := strings.ToLower(rule); {
	case lower == "allkeys" || rule == "~*" || lower == "resetkeys":
		s.allKeys, s.keys = lower != "resetkeys", nil
	case lower == "allchannels" || rule == "&*" || lower == "resetchannels":
		s.allChannels, s.channels = lower != "resetchannels", nil
	case lower == "allcommands" || lower == "+@all":
		s.resetCommands(true, catalog)
	case lower == "nocommands" || lower == "-@all":
		s.resetCommands(false, catalog)
	case rule[0] == '~' || rule[0] == '%':
		return s.addKeys(rule)
	case rule[0] == '&' && s.allChannels:
		return errAfterAllChannels
	case rule[0] == '&':
		if !slices.Contains(s.channels, rule[1:]) {
			s.channels = append(s.channels, rule[1:])
		}
	case rule[0] == '+' || rule[0] == '-':
		return s.addCommandRule(lower, catalog)
	default:
		return errSyntax
	}
	return nil
}

// separators are what no name or pattern may contain, or it could not be read back from a file.
const separators = " \t\n\v\f\r\x00"

func isWord(s string) bool { return !strings.ContainsAny(s, separators) }

// Words splits a line of rules.
func Words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

func (s *Selector) addKeys(rule string) error {
	if s.allKeys {
		return errAfterAllKeys
	}
	prefix, pattern, _ := strings.Cut(rule, "~")
	rights := map[string]keyRights{"": read | write, "%R": read, "%W": write, "%RW": read | write, "%WR": read | write}[strings.ToUpper(prefix)]
	if rights == 0 {
		return errSyntax
	}
	if i := slices.IndexFunc(s.keys, func(k keyPattern) bool { return k.pattern == pattern }); i >= 0 {
		s.keys[i].rights |= rights
	} else {
		s.keys = append(s.keys, keyPattern{pattern, rights})
	}
	// After ~* no pattern could be read back, and none matters.
	if slices.Contains(s.keys, keyPattern{"*", read | write}) {
		s.allKeys, s.keys = true, nil
	}
	return nil
}

func (s *Selector) resetCommands(allow bool, catalog *Catalog) {
	s.fromAll, s.rules, s.firstArgs = allow, nil, map[int][]string{}
	s.allowed = slices.Repeat([]bool{allow}, len(catalog.commands))
}

func (s *Selector) addCommandRule(rule string, catalog *Catalog) error {
	allow, target := rule[0] == '+', rule[1:]
	name, firstArg := target, ""
	if bar := strings.LastIndexByte(target, '|'); bar >= 0 {
		if name, firstArg = target[:bar], target[bar+1:]; firstArg == "" {
			return errSyntax
		}
	}
	switch cmd := catalog.byName[name]; {
	case catalog.byName[target] != nil || strings.HasPrefix(target, "@") && slices.Contains(catalog.categories, target[1:]):
		for i := range catalog.commands {
			if catalog.commands[i].isNamedBy(target) {
				s.allowed[i] = allow
				delete(s.firstArgs, i)
			}
		}
	case (cmd == nil || cmd.container) && slices.Contains(redisCommands, name):
	case cmd == nil || cmd.container || !allow:
		return errUnknownName
	case strings.Contains(name, "|"):
		return errSubcommandArg
	case !slices.Contains(s.firstArgs[cmd.index], firstArg):
		s.firstArgs[cmd.index] = append(slices.Clip(s.firstArgs[cmd.index]), firstArg)
	}
	s.rules = append(slices.DeleteFunc(s.rules, func(earlier string) bool { return within(earlier[1:], target) }), rule)
	return nil
}

// Commands describes the rights to commands.
func (s *Selector) Commands() string {
	base := "-@all"
	if s.fromAll {
		base = "+@all"
	}
	return strings.Join(append([]string{base}, s.rules...), " ")
}

// Keys describes the rights to keys.
func (s *Selector) Keys() string {
	if s.allKeys {
		return "~*"
	}
	var rules []string
	for _, k := range s.keys {
		rules = append(rules, [...]string{read: "%R~", write: "%W~", read | write: "~"}[k.rights]+k.pattern)
	}
	return strings.Join(rules, " ")
}

// Channels describes the rights to channels.
func (s *Selector) Channels() string {
	switch {
	case s.allChannels:
		return "&*"
	case len(s.channels) == 0:
		return ""
	}
	return "&" + strings.Join(s.channels, " &")
}

// describe returns rules that make this selector, whatever acl-pubsub-default is.
func (s *Selector) describe() []string {
	channels := s.Channels()
	if !s.allChannels {
		channels = "resetchannels " + channels
	}
	return Words(s.Keys() + " " + channels + " " + s.Commands())
}
