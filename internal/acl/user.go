package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Redacted stands where a secret was.
const Redacted = "(redacted)"

type digest = [sha256.Size]byte

// User is a name with its passwords and rights.
type User struct {
	Name string
	// Selectors begin with the one that rules outside parentheses change.
	Selectors []Selector

	enabled, noPassword bool
	skipSanitize        bool // only remembered: payloads are always checked
	passwords           []digest
}

// Open reports whether anybody can log in as the user.
func (u *User) Open() bool { return u.enabled && u.noPassword }

// Enabled reports whether the user can log in at all.
func (u *User) Enabled() bool { return u.enabled }

// NeedsPassword is false for a user with the rule nopass.
func (u *User) NeedsPassword() bool { return !u.noPassword }

// accepts takes the same time whichever password matches, and however nearly.
func (u *User) accepts(password digest) bool {
	matches := 0
	for _, known := range u.passwords {
		matches |= subtle.ConstantTimeCompare(known[:], password[:])
	}
	return u.enabled && (u.noPassword || matches == 1)
}

// Flags lists the flags as ACL GETUSER shows them.
func (u *User) Flags() []string {
	flags := []string{"off", "sanitize-payload"}
	if u.enabled {
		flags[0] = "on"
	}
	if u.skipSanitize {
		flags[1] = "skip-sanitize-payload"
	}
	if u.noPassword {
		flags = slices.Insert(flags, 1, "nopass")
	}
	return flags
}

// Hashes lists the passwords' SHA-256 digests, in hexadecimal.
func (u *User) Hashes() (hashes []string) {
	for _, password := range u.passwords {
		hashes = append(hashes, hex.EncodeToString(password[:]))
	}
	return hashes
}

// Describe returns the user's name, and the rules that would make it anew.
func (u *User) Describe() []string {
	words := append([]string{u.Name}, u.Flags()...)
	for _, hash := range u.Hashes() {
		words = append(words, "#"+hash)
	}
	words = append(words, u.Selectors[0].describe()...)
	for _, s := range u.Selectors[1:] {
		words = append(words, Words("("+strings.Join(s.describe(), " ")+")")...)
	}
	return words
}

func (u *User) clone() User {
	clone := *u
	clone.passwords, clone.Selectors = slices.Clone(u.passwords), nil
	for i := range u.Selectors {
		clone.Selectors = append(clone.Selectors, u.Selectors[i].clone())
	}
	return clone
}

// BadRule is a rule that cannot be applied.
type BadRule struct {
	// Position counts the words from 1.
	Position int
	// Rule has its passwords redacted.
	Rule  string
	Cause error
}

// Error is fit for a log: it does not repeat a word that may be a password without its >.
func (e *BadRule) Error() string {
	if strings.IndexAny(e.Rule, "+-~%&") == 0 {
		return fmt.Sprintf("rule %q: %v", e.Rule, e.Cause)
	}
	if errors.Is(e.Cause, errSyntax) {
		return fmt.Sprintf("rule number %d: %v: it is no known rule (a password needs > before it)", e.Position, e.Cause)
	}
	return fmt.Sprintf("rule number %d: %v", e.Position, e.Cause)
}

func (e *BadRule) Unwrap() error { return e.Cause }

// ErrUnmatched is the cause of a BadRule that opens a selector which never closes.
const ErrUnmatched RuleError = "Unmatched parenthesis in acl selector"

func (u *User) applyAll(rules []string, users *Users) error {
	for i := 0; i < len(rules); i++ {
		first := i
		for strings.HasPrefix(rules[first], "(") && !strings.HasSuffix(rules[i], ")") {
			if i++; i == len(rules) {
				return &BadRule{first + 1, redact(rules[first]), ErrUnmatched}
			}
		}
		rule := strings.Join(rules[first:i+1], " ")
		if err := u.apply(rule, users); err != nil {
			return &BadRule{first + 1, redact(rule), err}
		}
	}
	return nil
}

func redact(rule string) string {
	if i := strings.IndexAny(rule, "<>#!"); i == 0 || i > 0 && strings.ContainsRune("( ", rune(rule[0])) {
		return rule[:i+1] + Redacted
	}
	return rule
}

func (u *User) apply(rule string, users *Users) error {
	switch lower := strings.ToLower(rule); {
	case rule == "":
	case lower == "on" || lower == "off":
		u.enabled = lower == "on"
	case lower == "nopass" || lower == "resetpass":
		u.noPassword, u.passwords = lower == "nopass", nil
	case lower == "sanitize-payload" || lower == "skip-sanitize-payload":
		u.skipSanitize = lower != "sanitize-payload"
	case lower == "clearselectors":
		u.Selectors = u.Selectors[:1]
	case lower == "reset":
		*u = users.newUser(u.Name)
	case rule[0] == '>' || rule[0] == '<':
		return u.changePassword(sha256.Sum256([]byte(rule[1:])), rule[0] == '>')
	case rule[0] == '#' || rule[0] == '!':
		hash, err := hex.DecodeString(rule[1:])
		if err != nil || len(hash) != sha256.Size || lower != rule {
			return errBadHash
		}
		return u.changePassword(digest(hash), rule[0] == '#')
	case rule[0] == '(':
		return u.addSelector(Words(rule[1:len(rule)-1]), users)
	default:
		return u.Selectors[0].apply(rule, users.Catalog)
	}
	return nil
}

func (u *User) changePassword(password digest, add bool) error {
	switch i := slices.Index(u.passwords, password); {
	case add && i < 0:
		u.passwords, u.noPassword = append(u.passwords, password), false
	case add:
	case i < 0:
		return errNoSuchPassword
	default:
		u.passwords = slices.Delete(u.passwords, i, i+1)
	}
	return nil
}

func (u *User) addSelector(rules []string, users *Users) error {
	s := users.newSelector()
	for _, rule := range rules {
		if strings.HasSuffix(rule, ")") { // read back from a file, it would end the selector
			return errSyntax
		}
		if err := s.apply(rule, users.Catalog); err != nil {
			return err
		}
	}
	u.Selectors = append(u.Selectors, s)
	return nil
}
