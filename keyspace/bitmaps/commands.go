// Package bitmaps has the commands on the bits of strings. Bit 0 is the highest bit of the first byte,
// and zeros follow the last.
package bitmaps

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	writes = cmd.Write | cmd.DenyOOM

	reading  = cmd.RO | cmd.Access
	updating = cmd.RW | cmd.Access | cmd.Update
)

// Commands are the bitmap commands.
var Commands = keyspace.Family{Group: "bitmap", Category: "bitmap", Commands: []keyspace.Command{
	{
		Name: "getbit", Syntax: "key offset", Summary: "Reads one bit of a string.",
		Arity: 3, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reading), Run: getBit,
	},
	{
		Name: "setbit", Syntax: "key offset value", Summary: "Writes one bit of a string, and returns the previous one.",
		Arity: 4, Flags: writes, Keys: cmd.Key(updating), Run: setBit,
	},
	{
		Name: "bitcount", Syntax: "key [start end [BYTE | BIT]]", Summary: "Counts the bits that are set.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Key(reading), Run: bitCount,
	},
	{
		Name: "bitpos", Syntax: "key bit [start [end [BYTE | BIT]]]", Summary: "Finds the first bit that is set, or clear.",
		Arity: -3, Flags: cmd.ReadOnly, Keys: cmd.Key(reading), Run: bitPos,
	},
	{
		Name: "bitop", Syntax: "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destkey key [key ...]",
		Summary: "Combines strings bit by bit, and stores the result.",
		Arity:   -4, Flags: writes, Run: bitOp,
		Keys: []cmd.KeySpec{{Flags: cmd.OW | cmd.Update, First: 2}, {Flags: reading, First: 3, Last: -1}},
	},
	{
		Name: "bitfield",
		Syntax: "key [GET encoding offset | SET encoding offset value | INCRBY encoding offset increment | " +
			"OVERFLOW <WRAP | SAT | FAIL> ...]",
		Summary: "Reads, writes and adds to integers of any width inside a string.",
		Arity:   -2, Flags: writes, Keys: []cmd.KeySpec{{Flags: updating, First: 1, Narrow: bitFieldKeyFlags}}, Run: bitField,
	},
	{
		Name: "bitfield_ro", Syntax: "key [GET encoding offset ...]", Summary: "Reads integers of any width inside a string.",
		Arity: -2, Flags: cmd.ReadOnly | cmd.Fast, Keys: cmd.Key(reading), Run: bitFieldRO,
	},
}}
