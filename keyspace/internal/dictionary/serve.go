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
	name := "SSCAN"
	if kind == keyspace.Hash {
		name = "HSCAN"
	}
	// Redis does not look at the options if the key is missing.
	if d.Len() > 0 {
		if err := scan.ParseOptions(name, c.Args[3:]); err != nil {
			return err
		}
	}
	found := make([][]byte, 0, 32)
	next := d.Scan(scan.Cursor, scan.Count, func(item keyspace.Item) {
		if !scan.Matches(item.Member) || c.DB.Passed(item.Deadline) {
			return
		}
		if found = append(found, item.Member); kind == keyspace.Hash && !scan.NoValues {
			found = append(found, item.Value)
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
