package storage

// Unchanging is embedded by a view of a snapshot that stands in for a structure, but is only read. Its Drop serves Inventory.Check,
// and so must load or forget each of its chunks.
type Unchanging struct{}

// Encode must not be called.
func (Unchanging) Encode(*Encoder) { panic("storage: a view of a snapshot is stored") }
