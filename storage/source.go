package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/internal/rawbadger"
)

// source reads chunks from Badger's files as they are. Where the index fails it can go by the value logs
// alone, in which each value lies beside its key.
type source struct {
	*rawbadger.Dir
	ctx      context.Context
	progress Progress

	found  map[partID]foundPart // nil until the logs are scanned
	copies []foundCopy
	// lacking is set once an index that seemed whole has failed to have a chunk.
	lacking error
}

type foundPart struct {
	at      rawbadger.Pointer
	kind    byte
	version uint64
}

type foundCopy struct {
	manifest
	version uint64
}

// scan reads the value logs from end to end, once. It keeps about 50 bytes for each chunk.
func (s *source) scan() error {
	if s.found != nil {
		return nil
	}
	s.found = map[partID]foundPart{}
	update, finish := s.progress("searching the value logs")
	defer finish()
	for i, number := range slices.Sorted(maps.Keys(s.Logs)) {
		update(float64(i) / float64(len(s.Logs)))
		_, err := rawbadger.ScanLog(s.Path, number, func(f rawbadger.Found) bool {
			s.note(f)
			return s.ctx.Err() == nil
		})
		if err = cmp.Or(err, context.Cause(s.ctx)); err != nil {
			return err
		}
	}
	slices.SortFunc(s.copies, func(a, b foundCopy) int { return cmp.Compare(b.version, a.version) })
	return nil
}

// note keeps the latest entry of each key, since format 1 used the IDs of an unfinished checkpoint again.
// A doubtful one is used only if the index points to it.
func (s *source) note(f rawbadger.Found) {
	if f.Doubtful {
		return
	}
	var m manifest
	if id, part, isChunk := parsePartKey(f.Key()); isChunk {
		if key := (partID{id, part}); f.Version() >= s.found[key].version {
			s.found[key] = foundPart{f.At, f.UserMeta(), f.Version()}
		}
	} else if slices.Equal(f.Key(), manifestCopyKey) && json.Unmarshal(f.Inline(), &m) == nil {
		s.copies = append(s.copies, foundCopy{m, f.Version()})
	}
}

// manifestCopy returns the newest that can be read.
func (s *source) manifestCopy() (m manifest, found bool, err error) {
	if it, indexed := s.Get(manifestCopyKey); indexed && len(s.Faults)+len(s.Doubts) == 0 {
		if value, err := s.Value(it); err == nil && json.Unmarshal(value, &m) == nil {
			return m, true, nil
		}
	}
	if err := s.scan(); err != nil || len(s.copies) == 0 {
		return m, false, err
	}
	return s.copies[0].manifest, true, nil
}

var errNotIndexed = errors.New("a chunk is neither in the index nor sound in a value log")

// read returns a chunk's contents, or a *DamageError that names a file.
func (s *source) read(id uint64) ([]byte, error) {
	if err := context.Cause(s.ctx); err != nil {
		return nil, err
	}
	var stored []byte
	for part, kind := 0, byte(morePartsFollow); kind == morePartsFollow; part++ {
		var value []byte
		var err error
		if value, kind, err = s.readPart(id, part); err != nil {
			return nil, err
		}
		if part == 0 && kind == 0 {
			stored = value
		} else {
			stored = appendPart(stored, value, kind)
		}
	}
	contents, sound := verifyChunk(id, stored)
	if !sound {
		return nil, disk.Damaged(s.Path, "chunk %d: %w", id, errWrongChecksum)
	}
	return contents, nil
}

func (s *source) readPart(id uint64, part int) (value []byte, kind byte, err error) {
	key := partKey(id, part)
	if f, found := s.found[partID{id, part}]; found {
		value, err = s.ValueAt(key, f.at)
		return value, f.kind, err
	}
	it, found := s.Get(key)
	if !found && s.found == nil {
		s.lacking = disk.Damaged(s.Path, "the index (.sst, .mem) lacks chunk %d", id)
		if err := s.scan(); err != nil {
			return nil, 0, err
		}
		return s.readPart(id, part)
	}
	if !found {
		return nil, 0, &DamageError{Path: s.Path, Err: fmt.Errorf("%w: %d", errNotIndexed, id)}
	}
	value, err = s.Value(it)
	return value, it.UserMeta(), err
}
