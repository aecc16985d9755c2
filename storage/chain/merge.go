package chain

import (
	"bytes"
	"iter"
	"slices"
)

// Merge yields what the cursors of a few ordered chains have ahead of them, in order of the keys. It
// uses the slice up.
func Merge(keySize int, cursors []*Cursor) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			if cursors = slices.DeleteFunc(cursors, func(at *Cursor) bool { return !at.Valid() }); len(cursors) == 0 {
				return
			}
			at := slices.MinFunc(cursors, func(a, b *Cursor) int { return bytes.Compare(a.Element()[:keySize], b.Element()[:keySize]) })
			if !yield(at.Element()) {
				return
			}
			at.Next()
		}
	}
}
