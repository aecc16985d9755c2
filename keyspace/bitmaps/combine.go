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
type workspace struct {
	result          *[blob.PartSize]byte // a blob may take it over
	repeated, spare [blob.PartSize]byte
}

var workspaces = sync.Pool{New: func() any { return &workspace{result: blob.NewPart()} }}

// combine returns an entry that is valid until the workspace is used again.
func (w *workspace) combine(c *keyspace.Call, op operator, sources [][]byte, size int) keyspace.Entry {
	if size <= blob.PartSize {
		return flat.NewEntry(c.Chunks(), keyspace.String, w.combinePart(c, op, sources, 0, size), 0)
	}
	b := &blob.Blob{}
	b.Grow(size)
	for offset := 0; offset < size; offset += blob.PartSize {
		switch part := w.combinePart(c, op, sources, offset, min(blob.PartSize, size-offset)); {
		case matching(part, runs[1]) == len(part): // zeros take no room
		case len(part) < blob.PartSize:
			b.WriteAt(c.Chunks(), part, offset)
		default:
			b.Adopt(c.Chunks(), w.result, offset)
			w.result = blob.NewPart()
		}
	}
	return keyspace.Entry{Kind: keyspace.String, Object: b}
}

// combinePart returns the start of w.result.
func (w *workspace) combinePart(c *keyspace.Call, op operator, sources [][]byte, offset, size int) []byte {
	padded := (size + stride - 1) / stride * stride
	result, repeated, spare := w.result[:padded], w.repeated[:padded], w.spare[:padded]
	read := func(key, room []byte) []byte {
		v, _ := strings.Peek(c, key) // its type was checked
		return v.Window(room, offset)
	}
	first := sources[0]
	if op.setsFirstApart() {
		sources = sources[1:]
	}
	if op == opOne {
		clear(repeated)
	}
	sofar := read(sources[0], result) // is that source's own memory until a step has written the result
	for _, key := range sources[1:] {
		switch source := read(key, spare); op {
		case opAnd:
			and(result, sofar, source)
		case opXor:
			subtle.XORBytes(result, sofar, source)
		case opOne:
			subtle.XORBytes(result, sofar, source)
			andNot(spare, source, result) // what both had
			or(repeated, repeated, spare)
		default:
			or(result, sofar, source)
		}
		sofar = result
	}
	switch op {
	case opNot:
		not(result, sofar)
	case opOne:
		andNot(result, sofar, repeated)
	case opDiff:
		andNot(result, read(first, spare), sofar)
	case opDiff1:
		andNot(result, sofar, read(first, spare))
	case opAndOr:
		and(result, sofar, read(first, spare))
	default:
		copy(result, sofar) // which takes no time if they are the same
	}
	return result[:size]
}
