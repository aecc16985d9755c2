package storage

import (
	"maps"
	"path/filepath"
	"slices"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/internal/rawbadger"
)

// Badger takes any fault in a log for the torn end that a crash leaves, and drops the rest without a
// word. Two keys beside the chunks let us tell:
//
//	't': the tally, in each transaction that writes chunks: its three numbers as varints
//	'm': a copy of the manifest as JSON, written just before the manifest itself
//
// The index is whole if the serial numbers have no gap, and the tally is as new as the manifest. What it
// lacks beyond that, no checkpoint needs. Format 1 has neither key.
var (
	tallyKey        = []byte{'t'}
	manifestCopyKey = []byte{'m'}
)

type tally struct {
	serial uint64
	// nextID is above every chunk that was ever written, finished checkpoint or not. No ID is used
	// again, so whatever is found under one, even in a log that the index has lost, is that very chunk.
	nextID uint64
	// sealed is the NextChunk of the last checkpoint whose chunks were all written.
	sealed uint64
}

func (t tally) encode() []byte {
	var e Encoder
	e.Uint(t.serial)
	e.Uint(t.nextID)
	e.Uint(t.sealed)
	return e.buf
}

func decodeTally(it rawbadger.Item) tally {
	d := Decoder{buf: it.Inline()}
	return tally{d.Uint(), d.Uint(), d.Uint()}
}

// audit is what a look at Badger's files shows, before Badger may touch them.
type audit struct {
	tally
	// needed is how far the index points into each value log.
	needed map[uint32]int64
	// bytes is the size of the chunks.
	bytes int64
	// index says that the index has lost something, and logs that value logs have.
	index, logs error
}

// auditChunks checks that the files hold the manifest's checkpoint. It reads the whole index, at about 30
// bytes a chunk, and no chunk.
func auditChunks(d *rawbadger.Dir, m manifest) audit {
	a := audit{needed: map[uint32]int64{}}
	gap := a.followSerials(d)
	a.logs = a.followPointers(d)
	switch {
	case len(d.Faults) > 0 || gap != nil:
		a.index = oneLine(d.Faults, d.Doubts, []error{gap})
	case a.lacksCheckpoint(d, m):
		a.index = oneLine(d.Doubts, []error{endsEarly(d)})
	case a.logs != nil && len(d.Doubts) > 0: // the pointer may be one that a lost entry replaced
		a.logs = oneLine([]error{a.logs}, d.Doubts)
	}
	return a
}

// followSerials finds the last tally, and returns an error for a gap on the way.
func (a *audit) followSerials(d *rawbadger.Dir) (gap error) {
	if it, found := d.GetFlushed(tallyKey); found {
		a.tally = decodeTally(it)
	}
	for i, l := range d.MemLogs {
		for _, it := range l.Items {
			if !slices.Equal(it.Key(), tallyKey) {
				continue
			}
			t := decodeTally(it)
			if t.serial > a.serial+1 && gap == nil {
				before := filepath.Join(d.Path, rawbadger.MemLogName(l.Number-1))
				if gap = disk.Damaged(before, "it is missing, or else its table"); i > 0 && d.MemLogs[i-1].Path == before {
					gap = disk.Damaged(before, "it ends too early")
				}
			}
			if t.serial > a.serial {
				a.tally = t
			}
		}
	}
	return gap
}

// followPointers returns an error for each value log that is missing, or shorter than the index says.
func (a *audit) followPointers(d *rawbadger.Dir) error {
	var last rawbadger.Pointer
	furthest := map[uint32]rawbadger.Pointer{}
	note := func() {
		if last.Offset > furthest[last.Log].Offset {
			furthest[last.Log] = last
		}
	}
	var highest uint64
	for it := range d.Live {
		if id, _, isChunk := parsePartKey(it.Key()); isChunk {
			highest = id
		}
		if at, elsewhere := it.Pointer(); elsewhere {
			if a.bytes += int64(at.Size); at.Log != last.Log || at.Offset < last.Offset {
				note()
			}
			last = at
		}
	}
	note()
	a.nextID = max(a.nextID, highest+1)

	var faults []error
	for _, number := range slices.Sorted(maps.Keys(furthest)) {
		at := furthest[number]
		a.needed[number] = int64(at.Offset) + int64(at.Size)
		err := d.Holds(at)
		if err == nil {
			err = d.CheckHeader(number)
		}
		faults = append(faults, err)
	}
	return oneLine(faults)
}

// lacksCheckpoint reports whether the index ends before the manifest's checkpoint does.
func (a *audit) lacksCheckpoint(d *rawbadger.Dir, m manifest) bool {
	_, hasRoot := d.Get(partKey(m.Root, 0))
	return m.Root != 0 && (!hasRoot || a.serial > 0 && a.sealed < m.NextChunk)
}

// endsEarly blames the newest part of the index.
func endsEarly(d *rawbadger.Dir) error {
	if len(d.MemLogs) == 0 {
		return disk.Damaged(d.Path, "the index ends before the last checkpoint, as if a .mem file were missing")
	}
	l := d.MemLogs[len(d.MemLogs)-1]
	return disk.Damaged(l.Path, "it ends before the last checkpoint, or else %s is missing", rawbadger.MemLogName(l.Number+1))
}

// prepareChunks makes a directory fit for Badger to open, or leaves it untouched and says what it lacks.
func prepareChunks(fsys disk.FS, dir string, m manifest) (tally, error) {
	d, err := rawbadger.Open(dir)
	if err != nil {
		return tally{}, err
	}
	defer d.Close()
	a := auditChunks(d, m)
	if err := oneLine([]error{a.index, a.logs}); err != nil {
		return tally{}, err
	}
	return a.tally, d.Tidy(fsys, a.needed)
}
