package backup

import (
	"context"

	"example.org/broker/storage"
)

// CheckWhole fails with a *storage.DamageError if a chunk that a snapshot's data needs is missing, which
// Snapshot.WriteTo alone would not notice.
func CheckWhole(ctx context.Context, snapshot *storage.Snapshot) error {
	inventory, err := snapshot.Inventory()
	if err == nil {
		_, err = checkWhole(ctx, inventory, 0) // before every deadline
	}
	return err
}
