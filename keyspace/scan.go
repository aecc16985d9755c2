package keyspace

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/glob"
)

func keys(c *Call) error {
	start, count := c.Reply.Mark(), 0
	for key, entry := range c.DB.table.All {
		if glob.Match(c.Args[1], key) && !c.DB.overdue(entry) {
			c.Reply.Bulk(key)
			count++
		}
	}
	c.Reply.EndArray(start, count)
	return nil
}

func scan(c *Call) error {
	cursor, err := strconv.ParseUint(string(bytes.TrimLeft(c.Args[1], " +")), 10, 64)
	if err != nil {
		return command.Error("ERR invalid cursor")
	}
	count, pattern, kind := int64(10), []byte("*"), []byte(nil)
	for options := c.Args[2:]; len(options) > 0; options = options[2:] {
		switch {
		case len(options) < 2:
			return command.ErrSyntax
		case command.Is(options[0], "MATCH"):
			pattern = options[1]
		case command.Is(options[0], "TYPE"):
			kind = options[1]
		case command.Is(options[0], "COUNT"):
			if count, err = command.Int(options[1]); err != nil {
				return err
			}
			if count < 1 {
				return command.ErrSyntax
			}
		default:
			return command.ErrSyntax
		}
	}

	var found [][]byte
	cursor = c.DB.table.Scan(cursor, int(min(count, math.MaxInt32)), func(key []byte, entry Entry) {
		wanted := kind == nil || strings.EqualFold(string(kind), kindNames[entry.Kind])
		if wanted && glob.Match(pattern, key) && !c.DB.overdue(entry) {
			found = append(found, key)
		}
	})
	c.Reply.Array(2)
	c.Reply.String(strconv.FormatUint(cursor, 10))
	c.Reply.Array(len(found))
	for _, key := range found {
		c.Reply.Bulk(key)
	}
	return nil
}
