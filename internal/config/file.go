package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/broker/internal/resp"
	"example.org/broker/internal/textfile"
)

// readFile returns a file's directives, with those of the files that it includes in their place.
// reading has the files that are including it.
func readFile(path string, reading []os.FileInfo) ([]Directive, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(reading, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }) {
		return nil, fmt.Errorf("%s includes itself", path)
	}
	lines, err := textfile.ReadLines(path)
	if err != nil {
		return nil, err
	}
	var directives []Directive
	for i, line := range lines {
		d, err := ParseLine(line)
		if d.Where, d.inFile = fmt.Sprintf("%s:%d", path, i+1), true; err != nil {
			return nil, fmt.Errorf("%s: %w", d.Where, err)
		}
		if d.Name != "" {
			directives = append(directives, d)
		}
	}
	return expandIncludes(directives, filepath.Dir(path), append(reading, info))
}

// ParseLine reads a line of a configuration file. A blank line or a comment has no Name.
func ParseLine(line string) (d Directive, _ error) {
	if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
		return d, nil
	}
	words, ok := resp.SplitWords([]byte(line), nil)
	if !ok {
		return d, errors.New("unbalanced quotes")
	}
	if d.Name = strings.ToLower(string(words[0])); d.Name == "" {
		return d, errUnknown("")
	}
	for _, word := range words[1:] {
		d.Args = append(d.Args, string(word))
	}
	return d, nil
}

func expandIncludes(directives []Directive, dir string, reading []os.FileInfo) (expanded []Directive, _ error) {
	for _, d := range directives {
		if d.Name != "include" {
			expanded = append(expanded, d)
			continue
		}
		included, err := include(d.Args, dir, reading)
		if err != nil {
			return nil, fmt.Errorf("%s: include: %w", d.Where, err)
		}
		expanded = append(expanded, included...)
	}
	return expanded, nil
}

func include(args []string, dir string, reading []os.FileInfo) (directives []Directive, err error) {
	if len(args) != 1 {
		return nil, errors.New("takes one file or pattern")
	}
	paths := []string{(&Config{base: dir}).Path(args[0])}
	if strings.ContainsAny(args[0], "*?[") { // a pattern may match nothing
		if paths, err = filepath.Glob(paths[0]); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		included, err := readFile(path, reading)
		if err != nil {
			return nil, err
		}
		directives = append(directives, included...)
	}
	return directives, nil
}
