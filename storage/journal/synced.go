package journal

// Synced is the number of the last batch that is durable. Any goroutine may call it.
func (w *Writer) Synced() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.synced.Batch
}
