package strings

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

type lcsOptions struct {
	onlyLength, indexes, withLengths bool
	minLength                        int64
}

func (o *lcsOptions) parse(words [][]byte) (err error) {
	for ; len(words) > 0; words = words[1:] {
		switch {
		case command.Is(words[0], "LEN"):
			o.onlyLength = true
		case command.Is(words[0], "IDX"):
			o.indexes = true
		case command.Is(words[0], "WITHMATCHLEN"):
			o.withLengths = true
		case command.Is(words[0], "MINMATCHLEN") && len(words) > 1:
			words = words[1:]
			if o.minLength, err = command.Int(words[0]); err != nil {
				return err
			}
		default:
			return command.ErrSyntax
		}
	}
	if o.onlyLength && o.indexes {
		return command.Error("ERR If you want both the length and indexes, please just use IDX.")
	}
	return nil
}

func lcs(c *keyspace.Call) error {
	a, errA := Read(c, c.Args[1])
	b, errB := Read(c, c.Args[2])
	if errA != nil || errB != nil {
		return command.Error("ERR The specified keys must contain string values")
	}
	var o lcsOptions
	if err := o.parse(c.Args[3:]); err != nil {
		return err
	}
	// Redis's limit, for a table of four bytes a cell. Ours is far smaller, but this also bounds the time.
	if cells := int64(a.Len()+1) * int64(b.Len()+1); 4*cells > MaxLen(c) {
		return command.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}

	al := align(a.Bytes(), b.Bytes(), !o.onlyLength)
	switch {
	case o.onlyLength:
		c.Reply.Int(al.length)
	case o.indexes:
		o.replyIndexes(c.Reply, al)
	default:
		common, end := make([]byte, al.length), al.length
		for m := range al.matches {
			end -= copy(common[end-m.length:end], al.a[m.a:])
		}
		c.Reply.Bulk(common)
	}
	return nil
}

func (o *lcsOptions) replyIndexes(w *resp.Writer, al *alignment) {
	w.Map(2)
	w.String("matches")
	start, count := w.Mark(), 0
	for m := range al.matches {
		if int64(m.length) < o.minLength {
			continue
		}
		count++
		if o.withLengths {
			w.Array(3)
		} else {
			w.Array(2)
		}
		for _, offset := range [...]int{m.a, m.b} {
			w.Array(2)
			w.Int(offset)
			w.Int(offset + m.length - 1)
		}
		if o.withLengths {
			w.Int(m.length)
		}
	}
	w.EndArray(start, count)
	w.String("len")
	w.Int(al.length)
}
