// Package textfile reads and replaces the small files that an operator edits.
package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"example.org/broker/internal/atomicfile"
)

// ReadLines returns a file's lines without their ends, which may be any system's, and without a byte
// order mark.
func ReadLines(path string) ([]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text := strings.TrimPrefix(string(content), "\uFEFF")
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s has zero bytes, as UTF-16 does; save it as UTF-8", path)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n"), nil
}

// WriteLines replaces a file, or the target of a link, so that a crash leaves the old or the new one.
// The file keeps its permissions but for those withheld; a new one is its owner's alone.
func WriteLines(path string, lines []string, withheld fs.FileMode) error {
	return atomicfile.Write(path, func(f *os.File) error {
		_, err := f.WriteString(strings.Join(lines, "\n") + "\n")
		if old, missing := os.Stat(path); missing == nil {
			err = errors.Join(err, f.Chmod(old.Mode().Perm()&^withheld))
		}
		return err
	})
}
