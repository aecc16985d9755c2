package scripting

import (
	"bytes"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

// scriptFlags are what a script or a function declares about itself.
type scriptFlags uint8

// The flags about replicas and clusters are accepted, and mean nothing here.
var flagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

const (
	noWrites scriptFlags = 1 << iota
	allowOOM

	// hasFlags marks functions and scripts with a shebang: they are held to write unless they say otherwise.
	hasFlags scriptFlags = 1 << 7
)

func (f scriptFlags) has(flag scriptFlags) bool { return f&flag != 0 }

// add sets the flag with a name, and reports false if there is none.
func (f *scriptFlags) add(name string) bool {
	i := slices.Index(flagNames, name)
	if i >= 0 {
		*f |= 1 << i
	}
	return i >= 0
}

func (f scriptFlags) names() (names []string) {
	for i, name := range flagNames {
		if f.has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

// cutShebang returns the first line of a script. The rest begins with its end, so that lines keep their numbers.
func cutShebang(script []byte) (line, rest []byte, found bool) {
	end := bytes.IndexByte(script, '\n')
	if end < 0 {
		return nil, nil, false
	}
	return script[:end], script[end:], true
}

func hasShebang(script []byte) bool { return bytes.HasPrefix(script, []byte("#!")) }

// parseShebang reads the line such as "#!lua flags=no-writes" with which a script may begin.
func parseShebang(script []byte) (flags scriptFlags, source []byte, err error) {
	if !hasShebang(script) {
		return 0, script, nil
	}
	line, source, found := cutShebang(script)
	if !found {
		return 0, nil, command.Error("ERR Invalid script shebang")
	}
	words, ok := resp.SplitWords(line, nil)
	switch {
	case !ok:
		return 0, nil, command.Error("ERR Invalid engine in script shebang")
	case string(words[0]) != "#!lua":
		return 0, nil, command.Errorf("ERR Unexpected engine in script shebang: %s", excerpt(words[0]))
	}
	for _, word := range words[1:] {
		list, ok := strings.CutPrefix(string(word), "flags=")
		if !ok {
			return 0, nil, command.Errorf("ERR Unknown lua shebang option: %s", excerpt(word))
		}
		for name := range strings.SplitSeq(list, ",") {
			if list != "" && !flags.add(name) {
				return 0, nil, command.Errorf("ERR Unexpected flag in script shebang: %s", excerpt([]byte(name)))
			}
		}
	}
	return flags | hasFlags, source, nil
}

func excerpt(word []byte) []byte { return command.Excerpt(word, 1024) }
