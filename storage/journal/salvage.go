package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"example.org/broker/storage/disk"
)

// Gap is batches that damage has taken. Last is less than First if it is not known to have taken any.
type Gap struct {
	First, Last uint64
	Cause       error
	// Open says that the damage is in the file where the journal ends. So there may have been batches after
	// Last, of which nothing is left to tell.
	Open bool
}

// Salvage is Read that goes on after damage. It tells lost of each gap, in its turn among the batches.
func Salvage(dir Dir, from Position, apply func(number uint64, batch []byte) error, lost func(Gap)) error {
	var applyErr error
	next := from.Batch + 1
	end, cause := Read(dir, from, func(batch []byte) error {
		applyErr, next = apply(next, batch), next+1
		return applyErr
	})
	if _, isDamage := errors.AsType[*disk.DamageError](cause); applyErr != nil || !isDamage {
		return cmp.Or(applyErr, cause)
	}

	r := reader{dir: dir, lenient: true}
	starts, last, err := r.findBatches(end)
	if err != nil {
		return err
	}
	for _, start := range starts {
		if start.Batch+1 < next {
			continue
		}
		after, whole, err := r.batchAfter(start)
		if !whole {
			cause = cmp.Or(cause, err)
			continue
		}
		if after.Batch > next || cause != nil {
			lost(Gap{next, after.Batch - 1, cmp.Or(cause, r.missing(end, next)), false})
		}
		if err := apply(after.Batch, r.batch); err != nil {
			return err
		}
		end, next, cause = after, after.Batch+1, nil
	}
	if last = max(last, dir.readMark().Batch); last >= next || cause != nil {
		cause = cmp.Or(cause, r.missing(end, next))
		damage, _ := errors.AsType[*disk.DamageError](cause)
		open := damage != nil && (damage.Path == dir.file(end.File) || damage.Path == dir.file(dir.align(end).File))
		lost(Gap{next, max(last, next-1), cause, open})
	}
	return nil
}

// findBatches looks through every file for the batches after a position. It returns the positions before
// them in the order of their numbers, and the greatest number that it has seen.
func (r *reader) findBatches(after Position) (starts []Position, last uint64, err error) {
	names, err := r.dir.FS.List(r.dir.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	seen := map[uint32][2]uint64{} // the least and the greatest batch of each run
	for _, name := range names {
		number, notNumber := strconv.ParseUint(name, 10, 64)
		if notNumber != nil {
			continue
		}
		if err := r.load(number); err != nil {
			return nil, 0, err
		}
		for offset := int64(0); offset < r.dir.FileSize; offset += sectorSize {
			s := sector(r.contents[offset:][:sectorSize])
			if s.batch() <= after.Batch || s.run() < after.Run || !s.valid(offset) {
				continue
			}
			bounds := seen[s.run()]
			seen[s.run()] = [2]uint64{min(cmp.Or(bounds[0], s.batch()), s.batch()), max(bounds[1], s.batch())}
			if s.first() {
				starts = append(starts, Position{Batch: s.batch() - 1, Run: s.run(), File: number, Offset: offset})
			}
		}
	}
	// A run that took up a number has overruled what earlier runs left from there on.
	overruled := func(p Position) bool {
		for run, bounds := range seen {
			if run > p.Run && bounds[0] <= p.Batch+1 {
				return true
			}
		}
		return false
	}
	for run, bounds := range seen {
		if !overruled(Position{Batch: bounds[1] - 1, Run: run}) {
			last = max(last, bounds[1])
		}
	}
	starts = slices.DeleteFunc(starts, overruled)
	slices.SortFunc(starts, func(a, b Position) int { return cmp.Compare(a.Batch, b.Batch) })
	return starts, last, nil
}
