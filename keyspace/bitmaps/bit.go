package bitmaps

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/strings"
)

// parseOffset reads a position that counts in steps of so many bits.
func parseOffset(c *keyspace.Call, arg []byte, step int) (int, error) {
	n, ok := resp.ParseInt(arg)
	if limit := 8 * strings.MaxLen(c); !ok || n < 0 || n >= limit || n*int64(step) >= limit {
		return 0, command.Error("ERR bit offset is not an integer or out of range")
	}
	return int(n) * step, nil
}

// maskOf selects a bit within its byte.
func maskOf(offset int) byte { return 0x80 >> (offset % 8) }

func getBit(c *keyspace.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	v, err := strings.Read(c, c.Args[1])
	if err == nil {
		c.Reply.Flag(v.At(offset/8)&maskOf(offset) != 0)
	}
	return err
}

func setBit(c *keyspace.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	set := string(c.Args[3]) == "1"
	if !set && string(c.Args[3]) != "0" {
		return command.Error("ERR bit is not an integer or out of range")
	}
	key, at := c.Args[1], offset/8
	e, err := strings.Edit(c, key)
	if err != nil {
		return err
	}
	old := e.At(at)
	wasSet := old&maskOf(offset) != 0
	if set != wasSet {
		e.WriteAt([]byte{old ^ maskOf(offset)}, at)
	}
	if set != wasSet || e.Grow(at+1) {
		c.Changed(key, config.EventString, "setbit")
	}
	c.Reply.Flag(wasSet)
	return nil
}
