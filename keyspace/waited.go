package keyspace

import (
	"iter"
	"slices"
)

// WaitedFor yields the keys, of any database, at which clients wait for a value of this kind. Commands
// may run between two keys.
func (ks *Keyspace) WaitedFor(kind Kind) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range ks.dbs {
			for key, waited := range ks.dbs[i].waited {
				if slices.ContainsFunc(waited.lines, func(l *line) bool { return l.kind == kind }) && !yield(key) {
					return
				}
			}
		}
	}
}
