package keyspace

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/glob"
)

// Scan is the arguments of SCAN, or those of its relatives after the key.
type Scan struct {
	Cursor   uint64
	Count    int
	NoValues bool
	pattern  []byte
	typeName []byte
}

// ParseCursor starts a Scan. Redis checks the cursor before the key, and the options after it.
func ParseCursor(arg []byte) (Scan, error) {
	cursor, err := strconv.ParseUint(string(bytes.TrimLeft(arg, " +")), 10, 64)
	if err != nil {
		return Scan{}, command.Error("ERR invalid cursor")
	}
	return Scan{Cursor: cursor, Count: 10}, nil
}

// ParseOptions reads the options that the named command takes, such as "HSCAN".
func (s *Scan) ParseOptions(name string, options [][]byte) error {
	for len(options) > 0 {
		used := 2
		switch {
		case command.Is(options[0], "NOVALUES"):
			if s.NoValues, used = true, 1; name != "HSCAN" {
				return command.Error("ERR NOVALUES option can only be used in HSCAN")
			}
		case len(options) < 2:
			return command.ErrSyntax
		case command.Is(options[0], "MATCH"):
			s.pattern = options[1]
		case command.Is(options[0], "TYPE") && name == "SCAN":
			s.typeName = options[1]
		case command.Is(options[0], "COUNT"):
			count, err := command.Int(options[1])
			if err != nil {
				return err
			}
			if s.Count = int(min(count, math.MaxInt32)); count < 1 {
				return command.ErrSyntax
			}
		default:
			return command.ErrSyntax
		}
		options = options[used:]
	}
	return nil
}

// Matches applies the MATCH option.
func (s *Scan) Matches(name []byte) bool { return s.pattern == nil || glob.Match(s.pattern, name) }

// Reply answers with the next cursor and what was found.
func (s *Scan) Reply(c *Call, next uint64, found [][]byte) {
	var digits [20]byte
	c.Reply.Array(2)
	c.Reply.Bulk(strconv.AppendUint(digits[:0], next, 10))
	c.Reply.Array(len(found))
	for _, word := range found {
		c.Reply.Bulk(word)
	}
}

func scan(c *Call) error {
	s, err := ParseCursor(c.Args[1])
	if err == nil {
		err = s.ParseOptions("SCAN", c.Args[2:])
	}
	if err != nil {
		return err
	}
	found := make([][]byte, 0, 32)
	next := c.DB.table.Scan(s.Cursor, s.Count, func(ref Ref) {
		wanted := s.typeName == nil || strings.EqualFold(string(s.typeName), c.TypeOf(ref.Kind()).Name)
		if key := ref.Key(); wanted && s.Matches(key) && !c.DB.Passed(ref.Deadline()) {
			found = append(found, key)
		}
	})
	s.Reply(c, next, found)
	return nil
}

func keys(c *Call) error {
	start, count := c.Reply.Mark(), 0
	for ref := range c.DB.table.Refs {
		if key := ref.Key(); glob.Match(c.Args[1], key) && !c.DB.Passed(ref.Deadline()) {
			c.Reply.Bulk(key)
			count++
		}
	}
	c.Reply.EndArray(start, count)
	return nil
}
