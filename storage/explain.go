package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/storage/internal/rawbadger"
)

// explain adds the file at fault to the error of a chunk that cannot be read. Badger answers damage in a
// value log with an empty value, and damage in a table with a missing key.
func (c *chunkDB) explain(txn *badger.Txn, id uint64, cause error) error {
	var logs []string
	err := c.view(txn, func(txn *badger.Txn) error {
		return rawbadger.Guard(func() error {
			return eachPart(txn, id, func(item *badger.Item) error {
				if at, elsewhere := rawbadger.PointerOf(item); elsewhere {
					logs = append(logs, rawbadger.LogName(at.Log))
				}
				return nil
			})
		})
	})
	switch {
	case errors.Is(err, errClosed):
		return err
	case err == nil && len(logs) > 0:
		return fmt.Errorf("chunk %d in %s: %w", id, strings.Join(slices.Compact(logs), " or "), cause)
	}
	_ = c.view(txn, func(*badger.Txn) error { // only to keep the database open
		for _, t := range c.db.Tables() {
			if err := rawbadger.VerifyTable(c.dir, t.ID); err != nil && !errors.Is(err, fs.ErrNotExist) {
				cause = err
			}
		}
		return nil
	})
	return fmt.Errorf("chunk %d is not in the index: %w", id, cause)
}
