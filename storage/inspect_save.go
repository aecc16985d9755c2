package storage

import (
	"cmp"
	"path/filepath"

	"example.org/broker/storage/disk"
)

// Save makes a closed data directory, which must not exist yet, of the state as it is now. It finds the
// chunks that the state still needs by decoding it once more, into the empty state that fresh builds.
func (in *Inspection) Save(dir string, fresh func(*Store) State) error {
	update, finish := in.progress("writing " + dir)
	defer finish()
	if err := makeDirectory(disk.Real{}, filepath.Dir(dir)); err != nil {
		return err
	}
	return createDirectory(dir, func(m *manifest, db *chunkDB) error {
		cs := &in.store.chunks
		firstNew := cs.nextID
		m.Root = cs.enlist(&in.store.root)
		for more := true; more; {
			if more = cs.captureNext(); !more {
				cs.captured.seal()
			}
			if err := cs.captured.flush(db); err != nil {
				return err
			}
		}
		m.NextChunk = cs.nextID

		var out outbox
		var failure error
		var bytes int64
		copied := map[uint64]bool{}
		s := in.detachedStore(func(id uint64) ([]byte, error) {
			if id >= firstNew {
				return db.read(id)
			}
			contents, err := in.read(id)
			if err == nil && failure == nil && !copied[id] {
				out.add(nil, id, func(e *Encoder) { e.Raw(contents) })
				copied[id], bytes, failure = true, bytes+int64(len(contents)), out.flush(db)
				update(in.shareOf(bytes))
			}
			return contents, cmp.Or(failure, err)
		}, m.NextChunk)
		_, err := surveyRoot(s, fresh(s), m.Root, func(err error) { failure = cmp.Or(failure, err) })
		if err = cmp.Or(failure, err); err != nil {
			return err
		}
		out.seal()
		return out.flush(db)
	})
}
