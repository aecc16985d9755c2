package sortedsets

import (
	"math"
	"strconv"

	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage/table"
)

// zscan follows the index, where a member keeps its place whatever happens to its score. A set without
// one is small enough for a single reply.
func zscan(c *keyspace.Call) error {
	scan, err := keyspace.ParseCursor(c.Args[2])
	if err != nil {
		return err
	}
	set, err := Read(c, c.Args[1])
	if set.Len() > 0 {
		err = scan.ParseOptions("ZSCAN", c.Args[3:])
	}
	if err != nil {
		return err
	}

	var next uint64
	found, texts := make([][]byte, 0, 32), make([]byte, 0, 256)
	add := func(e Element, appendScore func([]byte, float64) []byte) {
		if scan.Matches(e.Member) {
			start := len(texts)
			texts = appendScore(texts, e.Score)
			found = append(found, e.Member, texts[start:])
		}
	}
	if set.tree != nil && set.tree.index != nil {
		next = set.tree.index.Scan(scan.Cursor, scan.Count, func(ref table.Ref) {
			add(Element{ref.Key(), decodeScore(ref.Value())}, appendAllDigits)
		})
	} else {
		for e := range set.Ascending(set.all()) {
			add(e, resp.AppendFloat)
		}
	}
	scan.Reply(c, next, found)
	return nil
}

// appendAllDigits is C's "%.17g", which Redis uses only when it scans a large set.
func appendAllDigits(dst []byte, score float64) []byte {
	if math.IsInf(score, 0) || math.Abs(score) < 1e17 && score == math.Trunc(score) {
		return resp.AppendFloat(dst, score)
	}
	return strconv.AppendFloat(dst, score, 'g', 17, 64)
}
