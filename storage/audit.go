package storage

import (
	"maps"
	"path/filepath"
	"slices"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/internal/rawbadger"
)

// Badger takes any fault in a log for the torn end that a crash leaves, and drops the rest without a
// word. Three keys beside the chunks let us tell:
//
//	't': the tally, in each transaction: its three numbers as varints
//	'l': the census of the value logs, likewise
//	'm': a copy of the manifest as JSON, written just before the manifest itself
//
// The index is whole if the serial numbers have no gap, and the tally is as new as the manifest. What it
// lacks beyond that, no checkpoint needs. Format 1 has none of these keys.
var (
	tallyKey        = []byte{'t'}
	censusKey       = []byte{'l'}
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

func (t tally) encode() []byte { return encodeNumbers(t.serial, t.nextID, t.sealed) }

func decodeTally(it rawbadger.Item) tally {
	d := Decoder{buf: it.Inline()}
	return tally{d.Uint(), d.Uint(), d.Uint()}
}

// census describes the value logs as they were before a transaction. If they are still like that, they hold
// all that the index points to, and a start need not follow every pointer.
type census struct {
	active uint32
	end    int64  // of the active log
	weight uint64 // of the logs before it
}

// logWeight takes the size of a log's entries.
func logWeight(number uint32, size int64) uint64 { return uint64(number) * uint64(size) }

func (c census) encode() []byte { return encodeNumbers(uint64(c.active), uint64(c.end), c.weight) }

func decodeCensus(it rawbadger.Item) census {
	d := Decoder{buf: it.Inline()}
	return census{uint32(d.Uint()), int64(d.Uint()), d.Uint()}
}

// audit is what a look at Badger's files shows, before Badger may touch them.
type audit struct {
	tally
	// needed is how far the index points into each value log.
	needed map[uint32]int64
	// bytes is the size of the chunks, if the audit was thorough.
	bytes int64
	// index says that the index has lost something, and logs that value logs have.
	index, logs error
}

// auditChunks checks that the files hold the manifest's checkpoint. It reads no chunk. It goes through the
// keys only if it is to be thorough, or the value logs are not as the census has them.
func auditChunks(d *rawbadger.Dir, m manifest, thorough bool) (a audit) {
	gap := a.followSerials(d)
	if thorough || !a.matchCensus(d) {
		a.logs = a.followPointers(d)
	}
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

// matchCensus reports whether the value logs are as the last transaction left them, but for a torn end. If
// not, they may still be sound: a crash may have come just after a dead one was removed.
func (a *audit) matchCensus(d *rawbadger.Dir) bool {
	it, found := d.Get(censusKey)
	if !found {
		return false
	}
	c, weight := decodeCensus(it), uint64(0)
	a.needed = map[uint32]int64{c.active: c.end}
	d.Since(it.Version(), func(it rawbadger.Item) {
		if at, elsewhere := it.Pointer(); elsewhere {
			a.needed[at.Log] = max(a.needed[at.Log], at.End())
		}
	})
	for number, size := range d.Logs {
		if number < c.active {
			a.needed[number], weight = size, weight+logWeight(number, size-rawbadger.LogHeaderSize)
		}
	}
	for number, size := range a.needed {
		if d.Logs[number] < size || d.CheckHeader(number) != nil {
			return false
		}
	}
	return weight == c.weight
}

// followPointers returns an error for each value log that is missing, or shorter than the index says.
func (a *audit) followPointers(d *rawbadger.Dir) error {
	furthest := map[uint32]rawbadger.Pointer{}
	var highest uint64
	for it := range d.Live {
		if id, _, isChunk := parsePartKey(it.Key()); isChunk {
			highest = id
		}
		if at, elsewhere := it.Pointer(); elsewhere {
			if a.bytes += int64(at.Size); at.Offset > furthest[at.Log].Offset {
				furthest[at.Log] = at
			}
		}
	}
	a.nextID = max(a.nextID, highest+1)

	var faults []error
	a.needed = map[uint32]int64{}
	for _, number := range slices.Sorted(maps.Keys(furthest)) {
		at := furthest[number]
		a.needed[number] = at.End()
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
	hasEnd := a.sealed >= m.NextChunk
	if a.serial == 0 { // format 1, whose checkpoints end with about their highest chunk
		_, hasEnd = d.Get(partKey(m.NextChunk-1, 0))
	}
	return m.Root != 0 && (!hasRoot || !hasEnd)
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
	a := auditChunks(d, m, false)
	if err := oneLine([]error{a.index, a.logs}); err != nil {
		return tally{}, err
	}
	return a.tally, d.Tidy(fsys, a.needed)
}
