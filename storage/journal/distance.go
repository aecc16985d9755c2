package journal

// After returns the position after a durable batch of the given size that follows p.
func (d Dir) After(p Position, size int) Position {
	p = d.align(p)
	offset := p.Offset + Footprint(size, true)
	return Position{Batch: p.Batch + 1, Run: p.Run, File: p.File + uint64(offset/d.FileSize), Offset: offset % d.FileSize}
}

// Between is the number of bytes from one position to a later one.
func (d Dir) Between(from, to Position) int64 {
	return int64(to.File-from.File)*d.FileSize + to.Offset - from.Offset
}
