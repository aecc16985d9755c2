package keyspace

import (
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Losses claims what a survey found lost of a database that has not changed since it was decoded.
func (db *DB) Losses(s *storage.Survey) *table.Losses { return db.table.Losses(s) }
