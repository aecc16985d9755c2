package bitmaps

import (
	"crypto/subtle"
	"slices"
	"sync"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
	"example.org/broker/keyspace/strings"
	"example.org/broker/storage/blob"
)

// operator is a way for BITOP to combine its sources.
type operator string

const (
	opAnd   operator = "AND"
	opOr    operator = "OR"
	opXor   operator = "XOR"
	opNot   operator = "NOT"
	opDiff  operator = "DIFF"  // in the first, and in none of the others
	opDiff1 operator = "DIFF1" // in any of the others, and not in the first
	opAndOr operator = "ANDOR" // in the first, and in any of the others
	opOne   operator = "ONE"   // in exactly one
)

var operators = []operator{opAnd, opOr, opXor, opNot, opDiff, opDiff1, opAndOr, opOne}

func (op operator) setsFirstApart() bool { return op == opDiff || op == opDiff1 || op == opAndOr }

func bitOp(c *keyspace.Call) error {
	i := slices.IndexFunc(operators, func(op operator) bool { return command.Is(c.Args[1], string(op)) })
	if i < 0 {
		return command.ErrSyntax
	}
	op, key, sources := operators[i], c.Args[2], c.Args[3:]
	switch {
	case op == opNot && len(sources) > 1:
		return command.Error("ERR BITOP NOT must be called with a single source key.")
	case op.setsFirstApart() && len(sources) < 2:
		return command.Errorf("ERR BITOP %s must be called with at least two source keys.", op)
	}
	size := 0
	for _, source := range sources {
		v, err := strings.Read(c, source)
		if err != nil {
			return err
		}
		size = max(size, v.Len())
	}

	if size > 0 {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		c.DB.Overwrite(key, w.combine(c, op, sources, size))
		c.Changed(key, config.EventString, "set")
	} else if _, found := c.DB.Peek(key); found {
		c.Remove(key)
	}
	c.Reply.Int(size)
	return nil
}

// workspace is room to combine the sources one part at a time, within the processor's cache.
type workspace struct{ result, repeated, spare [blob.PartSize]byte }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// combine returns an entry that is valid until the workspace is used again.
func (w *workspace) combine(c *keyspace.Call, op operator, sources [][]byte, size int) keyspace.Entry {
	if size <= blob.PartSize {
		return flat.NewEntry(c.Chunks(), keyspace.String, w.combinePart(c, op, sources, 0, size), 0)
	}
	b := &blob.Blob{}
	b.Grow(size)
	for offset := 0; offset < size; offset += blob.PartSize {
		part := w.combinePart(c, op, sources, offset, min(blob.PartSize, size-offset))
		if allZero := matching(part, runs[1]) == len(part); !allZero {
			b.WriteAt(c.Chunks(), part, offset)
		}
	}
	return keyspace.Entry{Kind: keyspace.String, Object: b}
}

func (w *workspace) combinePart(c *keyspace.Call, op operator, sources [][]byte, offset, size int) []byte {
	padded := (size + stride - 1) / stride * stride
	result, repeated := w.result[:padded], w.repeated[:padded]
	read := func(key []byte) []byte {
		v, _ := strings.Peek(c, key) // its type was checked
		return v.Window(w.spare[:padded], offset)
	}
	first := sources[0]
	if op.setsFirstApart() {
		sources = sources[1:]
	}
	copy(result, read(sources[0]))
	if op == opOne {
		clear(repeated)
	}
	for _, key := range sources[1:] {
		switch source := read(key); op {
		case opAnd:
			and(result, source)
		case opXor:
			subtle.XORBytes(result, result, source)
		case opOne:
			orBoth(repeated, result, source)
			subtle.XORBytes(result, result, source)
		default:
			or(result, source)
		}
	}
	switch op {
	case opNot:
		for rest := result; len(rest) > 0; {
			rest = rest[subtle.XORBytes(rest, rest, runs[0]):]
		}
	case opOne:
		andNot(result, result, repeated)
	case opDiff:
		andNot(result, read(first), result)
	case opDiff1:
		andNot(result, result, read(first))
	case opAndOr:
		and(result, read(first))
	}
	return result[:size]
}
