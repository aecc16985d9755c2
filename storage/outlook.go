package storage

import (
	"math"
	"time"

	"example.org/broker/internal/host"
	"example.org/broker/storage/disk"
)

const (
	// inodeReserve is the number of free inodes below which nothing is added.
	inodeReserve = 64
	// stuckAfter is how long a checkpoint waits for room that does not come before writers stop waiting for it.
	stuckAfter = 2 * time.Second
	// leastSpare lets a backlog drain at some speed even when the figures say that there is no room.
	leastSpare = 8 << 20
)

// outlook is what one look at the disk means for writes.
type outlook struct {
	disk.Space
	reserve, ballast int64
	// short names the resource for want of which nothing may be added, or is empty.
	short string
	// spare is what checkpoints and the journal can still have.
	spare int64
	// ample is the size below which any write may run, or 0.
	ample int64
	// tight says that space is worth more than work, and desperate that it is worth any work.
	tight, desperate bool
	// stuck says that a checkpoint waits for room, and none is on its way.
	stuck bool
}

// carefree is a guest's outlook. Its checkpoints fail when they do not fit.
var carefree = outlook{spare: math.MaxInt64, ample: math.MaxInt64}

// settle makes the room that of a serving broker. It keeps ballast, watches the disk until leave, and has
// writes wait when they do not fit.
func (r *room) settle(journalFile int64) {
	r.journalFile, r.left = journalFile, make(chan struct{})
	r.resident.Store(true)
	r.survey()
	r.keeper.Go(func() {
		ticker := time.NewTicker(lookInterval)
		defer ticker.Stop()
		for {
			r.keepBallast()
			select {
			case <-r.left:
				return
			case <-ticker.C:
				r.survey()
			}
		}
	})
}

// leave ends the watch, and every wait for room.
func (r *room) leave() {
	select {
	case <-r.left:
	default:
		if r.resident.Load() {
			close(r.left)
			r.keeper.Wait()
		}
	}
}

// keepBallast holds what a restart needs, and what draining does, which grows with the data.
func (r *room) keepBallast() {
	o := r.outlook.Load()
	wanted := r.forCheckpoint() + 3*r.journalFile + min(r.working, leastSpare+r.logBytes.Load()/4)
	if r.waiters.Load() > 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.ballast.adjust(wanted, o.Free-r.forJournal(), o.Inodes-r.newFiles()-heavyPieces); err != nil {
		r.log.Debug().Err(err).Msg("cannot keep ballast")
	}
}

// survey renews the outlook.
func (r *room) survey() {
	space, err := disk.SpaceAt(r.dir)
	if err != nil {
		return // the next write finds out
	}
	before, o := r.outlook.Load(), &outlook{Space: space, reserve: r.reserve()}
	r.mu.Lock()
	o.ballast, _ = r.ballast.held()
	r.mu.Unlock()
	waiting := r.waiters.Load() > 0
	o.spare = max(o.Free+o.ballast-r.forCheckpoint(), leastSpare)
	o.stuck = waiting && time.Since(*r.progressAt.Load()) > stuckAfter

	// It takes an eighth more to resume than to go on, so that the state does not flap.
	scarce := func(resource string, left, reserve int64) bool {
		return left < reserve || before.short == resource && left < reserve+reserve/8
	}
	fileLimit := host.FileLimit()
	switch lacking := r.lacking.Load(); {
	case scarce(diskSpace, o.Free, o.reserve):
		o.short = diskSpace
	case scarce(inodes, o.Inodes, inodeReserve):
		o.short = inodes
	case scarce(descriptors, maxFiles(fileLimit), r.files()) || !host.HasFiles(r.filesToAdd(fileLimit)):
		o.short = descriptors
	case waiting && lacking != nil:
		o.short = lacking.Resource
	}
	if o.short == "" {
		o.ample = o.spare / debtShare
	}
	o.tight = o.short != "" || o.Free < o.reserve+2*r.working
	o.desperate = waiting || o.Free < r.forJournal()
	r.outlook.Store(o)
	r.announce(before, o)
}

func (r *room) announce(before, o *outlook) {
	switch {
	case o.short != "" && o.short != before.short:
		r.log.Warn().Str("dir", r.dir).Int64("free_bytes", o.Free).Int64("reserve_bytes", o.reserve).Int64("free_inodes", o.Inodes).
			Int64("files", r.files()).Msgf("short of %s: writes that add data are refused until there is more", o.short)
	case o.short != before.short:
		r.log.Info().Int64("free_bytes", o.Free).Msgf("no longer short of %s: all writes are accepted", before.short)
	}
	if o.stuck && !before.stuck {
		r.log.Error().Str("dir", r.dir).Msgf("short of %s even for a checkpoint: pops and deletes go on only until the journal is full", o.short)
	}
}

// files is about how many the store keeps open.
func (r *room) files() int64 { return r.logs.Load() + r.tables.Load() + 8 }

// filesToAdd is how many descriptors must be free for data to be added. It is more than a checkpoint needs,
// which must still be able to store what was added until then.
func (r *room) filesToAdd(limit int64) int64 { return max(host.FileReserve(limit)/3, 2*r.newFiles()) }

// maxFiles is how many the store may grow to. A quarter of the descriptors is always left to clients.
func maxFiles(limit int64) int64 {
	return min(limit-limit/4-host.FileReserve(limit), host.MapLimit())
}

// filesClaimed is how many descriptors clients must leave to the store: those that it has, and up to half
// of all for filling the disk.
func (r *room) filesClaimed(limit int64) int64 {
	whenFull := r.files() + r.outlook.Load().Free/r.valueLog*9/8
	return max(r.files(), min(whenFull, (limit-host.FileReserve(limit))/2))
}
