package command

import (
	"bytes"
	"fmt"
	"strings"
)

// Error is an error reply. Its text begins with a code such as ERR, on which clients match.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an error reply.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// Errors that commands of every family give.
const (
	ErrSyntax      Error = "ERR syntax error"
	ErrWrongType   Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrNotInteger  Error = "ERR value is not an integer or out of range"
	ErrNotPositive Error = "ERR value is out of range, must be positive"
	ErrNoSuchKey   Error = "ERR no such key"
)

// ErrArity says that the named command got too few or too many arguments.
func ErrArity(name string) error {
	return Errorf("ERR wrong number of arguments for '%s' command", name)
}

// ErrSubcommand says that the options of the subcommand in words make no sense.
func ErrSubcommand(words [][]byte) error {
	return Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.",
		Excerpt(words[1], 128), strings.ToUpper(string(words[0])))
}

// Excerpt is as much of a user's word as an error may repeat: up to limit bytes, and as in Redis
// nothing after a zero byte.
func Excerpt(word []byte, limit int) []byte {
	word, _, _ = bytes.Cut(word[:min(len(word), limit)], []byte{0})
	return word
}
