package sortedsets

import (
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// Unloaded is Type for reading a snapshot in bounded memory. Its trees have no index, and leave memory
// as they are read.
var Unloaded = &keyspace.Type{
	Kind: Type.Kind, Name: Type.Name, Items: Type.Items, Len: Type.Len,
	Decode: func(d *storage.Decoder) keyspace.Object {
		return &tree{Set: chain.DecodeSet(d), chunks: d.Chunks()}
	},
}
