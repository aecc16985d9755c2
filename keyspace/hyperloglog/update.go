package hyperloglog

import (
	"math"
	"slices"
	"sync"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
	"example.org/broker/keyspace/strings"
)

// update is a command's change to a sketch. A stored dense sketch changes in place. Any other is changed
// in a draft, since a sparse one may turn out to be corrupt half way.
type update struct {
	call   *keyspace.Call
	stored flat.Editor
	sketch sketch // the stored one, until it is drafted
	draft  *[]byte

	changed bool
	// from is where in a sparse sketch the last search came by, to save starting over for the next register.
	from cursor
	// outgrew says that the setting hll-sparse-max-bytes made the sketch dense.
	outgrew bool
}

var drafts = sync.Pool{New: func() any { return new([]byte) }}

var wordSet, wordKeepTTL = []byte("SET"), []byte("KEEPTTL")

// begin looks up the command's first key.
func (u *update) begin(c *keyspace.Call) (err error) {
	u.call = c
	if u.stored, err = strings.Edit(c, c.Args[1]); err == nil {
		u.sketch, err = sketchOf(&u.stored.Value)
	}
	return err
}

// raise makes a register at least a rank.
func (u *update) raise(index int, rank uint8) error {
	if !u.sketch.isDense() {
		if done, err := u.raiseSparse(index, rank); done || err != nil {
			return err
		}
		var d dense
		if err := d.merge(u.sketch); err != nil {
			return err
		}
		u.setDense(&d)
	}
	group, at, raised := u.sketch.dense().raised(index, rank)
	switch {
	case !raised:
		return nil
	case u.draft != nil:
		copy(u.sketch[headerSize+at:], group[:])
	default:
		u.stored.WriteAt(group[:], headerSize+at)
		u.sketch = u.stored.Bytes()
	}
	u.changed = true
	return nil
}

// raiseAll is raise for each register.
func (u *update) raiseAll(to *dense) error {
	for index, rank := range to.ranks {
		if err := u.raise(index, rank); err != nil {
			return err
		}
	}
	return nil
}

// raiseSparse reports false if the sketch must become dense for it.
func (u *update) raiseSparse(index int, rank uint8) (done bool, err error) {
	if rank > maxSparseRank {
		return false, nil
	}
	runs := u.sketch.sparse()
	previous, found, err := runs.seek(u.from, index)
	if found == u.from { // the register may lie before that, and the previous run does
		previous, found, err = runs.seek(cursor{}, index)
	}
	if err != nil {
		return false, err
	}
	u.from = previous
	size, _, old := runs.run(found.at)
	if old >= rank {
		return true, nil
	}

	var spare [5]byte
	split := runs.split(spare[:0], found, index, rank)
	if growth := len(split) - size; growth > 0 && int64(len(u.sketch)+growth) > u.sparseLimit() {
		u.outgrew = true
		return false, nil
	}
	u.beginDraft()
	at := headerSize + found.at
	u.sketch = slices.Replace(u.sketch, at, at+size, split...)
	u.sketch = u.sketch[:headerSize+len(u.sketch.sparse().join(previous.at))]
	u.changed = true
	return true, nil
}

// sparseLimit does not apply to a replay: a command that ran into it was recorded by its outcome.
func (u *update) sparseLimit() int64 {
	if u.call.Replaying() {
		return math.MaxInt64
	}
	return u.call.Config().HLLSparseMaxBytes
}

func (u *update) beginDraft() {
	if u.draft == nil {
		u.draft = drafts.Get().(*[]byte)
		u.sketch = append((*u.draft)[:0], u.sketch...)
	}
}

// setDense replaces all the registers.
func (u *update) setDense(d *dense) {
	u.sketch = u.sketch[:headerSize]
	u.beginDraft()
	u.sketch = append(u.sketch, d[:]...)
	u.sketch[encodingAt] = denseEncoding
}

// commit stores and reports the change.
func (u *update) commit() {
	c, key := u.call, u.call.Args[1]
	if !u.stored.Found {
		u.beginDraft()
	}
	if u.draft == nil {
		u.stored.WriteAt([]byte{u.sketch[staleAt] | staleFlag}, staleAt)
	} else {
		u.sketch[staleAt] |= staleFlag
		if len(u.sketch) >= u.stored.Len() {
			u.stored.WriteAt(u.sketch, 0)
		} else {
			strings.Put(c, key, u.sketch, u.stored.Deadline)
		}
		if u.outgrew {
			c.Record(wordSet, key, u.sketch, wordKeepTTL)
		}
		*u.draft = u.sketch
		drafts.Put(u.draft)
	}
	c.Changed(key, config.EventString, "pfadd")
}
