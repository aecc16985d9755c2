// Package strings has the string type: values that are read and written whole or in part, and counters.
package strings

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

// Type describes the values to the keyspace.
var Type = flat.NewType(keyspace.String, "string", encoding)

func encoding(v flat.Value) string {
	const longestEmbedded = 44
	if v.Len() > longestEmbedded {
		return "raw"
	}
	if _, ok := resp.ParseInt(v.Bytes()); ok {
		return "int"
	}
	return "embstr"
}

// Read looks a string up on behalf of a client that wants to read it.
func Read(c *keyspace.Call, key []byte) (flat.Value, error) {
	return flat.Read(c, keyspace.String, key)
}

// Peek looks a string up for a command that may go on to replace it.
func Peek(c *keyspace.Call, key []byte) (flat.Value, error) {
	return flat.At(keyspace.String, c.DB.PeekRef(key))
}

// Edit looks a string up for a command that may go on to change a part of it.
func Edit(c *keyspace.Call, key []byte) (flat.Editor, error) {
	return flat.Edit(c, keyspace.String, key)
}

// Put gives new contents to a string that the command has looked up.
func Put(c *keyspace.Call, key, contents []byte, deadline int64) {
	c.DB.Put(key, flat.NewEntry(c.Chunks(), keyspace.String, contents, deadline))
}

// MaxLen is the length to which a command may make a string grow. What the journal holds was allowed
// once, whatever the setting is now.
func MaxLen(c *keyspace.Call) int64 {
	if c.Replaying() {
		return resp.MaxBulk
	}
	return c.Config().MaxBulk
}

// Int returns the integer in a string, or 0 for a missing key.
func Int(v *flat.Value) (int64, error) {
	switch first := v.Piece(0); {
	case !v.Found:
		return 0, nil
	case len(first) < v.Len():
		return 0, command.ErrNotInteger
	default:
		return command.Int(first)
	}
}
