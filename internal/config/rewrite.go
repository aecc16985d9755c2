package config

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"example.org/broker/internal/textfile"
)

const rewriteHeading = "# Written by CONFIG REWRITE"

// Rewrite makes c.File give the present settings and these users, each a name and its rules. Only the
// lines that would give something else change, and never those of an included file.
func (c *Config) Rewrite(users [][]string) error {
	stored, _, err := Load(Sources{File: c.File})
	if err != nil {
		return err
	}
	lines, err := textfile.ReadLines(c.File)
	if err != nil {
		return err
	}
	var withheld fs.FileMode // from others, once we put a password there
	for i := range known {
		s := &known[i]
		value := s.In(c).String()
		if value == s.In(&stored).String() {
			continue
		}
		words := []string{value}
		if s.List && strings.TrimSpace(value) != "" {
			words = strings.Fields(value)
		}
		lines = replace(lines, s, formatLine(s.Name, words))
		if s.Name == "appendfsync" {
			lines = replace(lines, Find("appendonly"), "appendonly yes")
		}
		if s.Secret {
			withheld = 0o007
		}
	}

	var userLines []string
	for _, user := range users {
		userLines, withheld = append(userLines, formatLine("user", user)), 0o007
	}
	for _, d := range stored.Users {
		if !strings.HasPrefix(d.Where, c.File+":") {
			return fmt.Errorf("%s: users in an included file cannot be rewritten; use aclfile", d.Where)
		}
	}
	return textfile.WriteLines(c.File, replace(lines, &Setting{Name: "user"}, userLines...), withheld)
}

// replace puts fresh lines in the place of a setting's, or at the end if an include could override them.
func replace(lines []string, s *Setting, fresh ...string) (kept []string) {
	place := -1
	for _, line := range lines {
		switch d, _ := ParseLine(line); {
		case d.Name != "" && (d.Name == s.Name || d.Name == s.Alias):
			place = len(kept)
			continue
		case d.Name == "include":
			place = -1
		}
		kept = append(kept, line)
	}
	if place >= 0 {
		return slices.Insert(kept, place, fresh...)
	}
	if len(fresh) > 0 && !slices.Contains(kept, rewriteHeading) {
		kept = append(kept, "", rewriteHeading)
	}
	return append(kept, fresh...)
}

func formatLine(name string, words []string) string {
	line := []string{name}
	for _, word := range words {
		line = append(line, quote(word))
	}
	return strings.Join(line, " ")
}

// quote returns a word as ParseLine reads it.
func quote(word string) string {
	var escaped []byte
	for _, c := range []byte(word) {
		switch {
		case c == '"' || c == '\\':
			escaped = append(escaped, '\\', c)
		case c < ' ' || c > '~':
			escaped = fmt.Appendf(escaped, `\x%02x`, c)
		default:
			escaped = append(escaped, c)
		}
	}
	if word != "" && len(escaped) == len(word) && !strings.ContainsAny(word, " '") {
		return word
	}
	return `"` + string(escaped) + `"`
}
