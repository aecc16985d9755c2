package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const variablePrefix = "BROKER_"

// Directive is a line of a configuration file, an environment variable or a flag.
type Directive struct {
	// Where locates it in a message, such as "redis.conf:12". Messages never repeat its Args, which may
	// hold a password.
	Where string
	Name  string // in lower case
	Args  []string

	inFile bool
}

// Sources are where settings come from. A later one overrides an earlier one.
type Sources struct {
	File        string
	Environment []string // as os.Environ returns it
	Flags       []Directive
}

// Notes are what the operator should be told about settings that were accepted.
type Notes struct {
	// NoEffect has the directives that only Redis needs.
	NoEffect []string
	// OldNames has the aliases that were used.
	OldNames []string
	// UnknownVariables begin with BROKER_ and name no setting. They may well be another program's.
	UnknownVariables []string
}

// Load works out the settings.
func Load(sources Sources) (Config, Notes, error) {
	l := loader{config: Default()}
	err := l.load(sources)
	return l.config, l.notes, err
}

type loader struct {
	config Config
	notes  Notes
}

func (l *loader) load(sources Sources) (err error) {
	var directives []Directive
	if sources.File != "" {
		if l.config.File, err = filepath.Abs(sources.File); err != nil {
			return err
		}
		if directives, err = readFile(sources.File, nil); err != nil {
			return err
		}
	}
	flags, err := expandIncludes(sources.Flags, "", nil)
	if err != nil {
		return err
	}
	directives = slices.Concat(directives, l.variables(sources.Environment), flags)

	syncCounts := filesAppend(directives)
	for _, d := range directives {
		if err := l.apply(d, d.Name != "appendfsync" || !d.inFile || syncCounts); err != nil {
			return fmt.Errorf("%s: %w", d.Where, err)
		}
	}
	l.config.Dir, err = filepath.Abs(l.config.Dir)
	return err
}

// filesAppend reports whether the files say "appendonly yes". Without that their appendfsync meant
// nothing to Redis, so it was nobody's choice, and must not weaken our default.
func filesAppend(directives []Directive) (yes bool) {
	for _, d := range directives {
		if d.inFile && d.Name == "appendonly" {
			yes = strings.EqualFold(strings.Join(d.Args, " "), "yes")
		}
	}
	return yes
}

// apply checks a directive, and carries it out if it counts.
func (l *loader) apply(d Directive, counts bool) error {
	if d.Name == "user" {
		if len(d.Args) == 0 {
			return errors.New("user: needs a name")
		}
		l.config.Users = append(l.config.Users, d)
		return nil
	}
	s := Find(d.Name)
	switch {
	case s == nil:
		return errUnknown(d.Name)
	case len(d.Args) == 0 && s.Name != "save":
		return fmt.Errorf("%s: needs a value", d.Name)
	case len(d.Args) > 1 && !s.List:
		return fmt.Errorf("%s: takes one value, not %d; quote one that has spaces, and give a comment a line of its own", d.Name, len(d.Args))
	}
	target := &l.config
	if !counts {
		target = new(Config)
	}
	if err := s.In(target).Set(strings.Join(d.Args, " ")); err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	switch {
	case !counts || !s.hasEffect():
		note(&l.notes.NoEffect, d.Name)
	case d.Name == s.Alias:
		note(&l.notes.OldNames, d.Name)
	case d.Name == "dir":
		l.config.base = l.config.Dir
	}
	return nil
}

// errUnknown repeats only what can be a name, since "requirepass=secret" is one word too.
func errUnknown(word string) error {
	rest := strings.TrimLeft(word, "abcdefghijklmnopqrstuvwxyz0123456789-_.")
	if rest == "" {
		return fmt.Errorf("unknown setting %q", word)
	}
	return fmt.Errorf("unexpected %+q after %q; write a setting's name, a space and its value", []rune(rest)[0], strings.TrimSuffix(word, rest))
}

func note(names *[]string, name string) {
	if !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
}

func (l *loader) variables(environment []string) (directives []Directive) {
	for _, pair := range environment {
		variable, value, _ := strings.Cut(pair, "=")
		name, ours := strings.CutPrefix(variable, variablePrefix)
		name = strings.ToLower(strings.ReplaceAll(name, "_", "-"))
		switch {
		case !ours || value == "":
		case strings.Contains(name, "port") && strings.HasPrefix(value, "tcp://"):
			// Kubernetes and Docker set BROKER_PORT to the address of a service named "broker", and BROKER_HTTP_PORT for "broker-http".
		case Find(name) == nil:
			note(&l.notes.UnknownVariables, variable)
		default:
			directives = append(directives, Directive{Where: variable, Name: name, Args: []string{value}})
		}
	}
	return directives
}
