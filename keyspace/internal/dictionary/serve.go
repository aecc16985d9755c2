package dictionary

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

// ServeScan is HSCAN or SSCAN, by the kind.
func ServeScan(c *keyspace.Call, kind keyspace.Kind) error {
	scan, err := keyspace.ParseCursor(c.Args[2])
	if err != nil {
		return err
	}
	d, err := Read(c, kind, c.Args[1])
	if err != nil {
		return err
	}
	commandName := "SSCAN"
	if kind == keyspace.Hash {
		commandName = "HSCAN"
	}
	// Redis does not look at the options if the key is missing.
	if d.Len() > 0 {
		if err := scan.ParseOptions(commandName, c.Args[3:]); err != nil {
			return err
		}
	}
	found := make([][]byte, 0, 32)
	next := d.Scan(scan.Cursor, scan.Count, func(name, value []byte, deadline int64) {
		if !scan.Matches(name) || c.DB.Passed(deadline) {
			return
		}
		if found = append(found, name); kind == keyspace.Hash && !scan.NoValues {
			found = append(found, value)
		}
	})
	scan.Reply(c, next, found)
	return nil
}

// ReplyRandom answers with any one name, or with null if there is none.
func (d *Dict) ReplyRandom(w *resp.Writer) {
	if d.Len() == 0 {
		w.Null()
	} else {
		w.Bulk(d.Random().Member)
	}
}

// ParseLimit reads the options of SINTERCARD or ZINTERCARD. A limit of 0 is none.
func ParseLimit(options [][]byte) (limit int64, err error) {
	for ; len(options) > 0 && err == nil; options = options[2:] {
		if len(options) < 2 || !command.Is(options[0], "LIMIT") {
			return 0, command.ErrSyntax
		}
		limit, err = command.IntAtLeast(options[1], 0, command.Error("ERR LIMIT can't be negative"))
	}
	return limit, err
}
