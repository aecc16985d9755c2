package storage

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/dgraph-io/badger/v4"

	"example.org/broker/internal/host"
	"example.org/broker/storage/disk"
	"example.org/broker/storage/internal/rawbadger"
)

// reclaimer is the goroutine that gets the space of deleted chunks back. It writes the survivors of a value
// log anew, waits until no reader can still look there, and has Badger delete the log. One without survivors
// is not even read.
//
// Badger's own collection would not do. It waits for a compaction of the whole tree, cannot be told which
// log to take or to stop when the disk fills, and takes a damaged entry for the end of the log.
type reclaimer struct {
	*chunkDB
	stop   chan struct{}
	buffer []byte
	mapped int64 // the process's mapped pages after they were last dropped
}

// When a log is worth moving.
const (
	// One that is more than half dead gets this long, times the share that is alive, to die by itself.
	graceTime = 40 * time.Second
	// One of which less than a tenth has died in restTime is taken from restingShare on, or if it is small.
	restTime     = 15 * time.Second
	restingShare = 1.0 / 5
	// These shares will do when space is tight, and when it is desperate.
	tightShare     = 1.0 / 16
	desperateShare = 1.0 / 256
)

const (
	reclaimInterval = 200 * time.Millisecond
	// movesAtOnce and moveSize bound how long a move keeps a checkpoint waiting.
	movesAtOnce = 8192
	moveSize    = 2 << 20
	// mappedSlack is how much of the value logs may gather in the process's resident memory.
	mappedSlack = 32 << 20
)

// reclaim starts a reclaimer, and returns what stops it. It calls fail with the error that ends it early.
func (c *chunkDB) reclaim(fail func(error)) (stop func()) {
	r, stopped := &reclaimer{chunkDB: c, stop: make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(stopped)
		if err := r.run(); err != nil && !errors.Is(err, errLeft) {
			fail(err)
		}
	}()
	return func() {
		close(r.stop)
		<-stopped
	}
}

// interrupted returns errLeft once the reclaimer is to stop.
func (r *reclaimer) interrupted() error {
	select {
	case <-r.stop:
		return errLeft
	default:
		return nil
	}
}

func (r *reclaimer) run() error {
	if err := r.countDead(); errors.Is(err, errLeft) {
		return err
	} else if err != nil {
		r.room.log.Error().Err(&DamageError{Path: r.dir, Err: err}).Msg("cannot tell what was deleted before the start, and its space stays in use")
	}
	for {
		wait, err := r.step()
		if IsShortage(err) || disk.IsFull(err) {
			wait, err = reclaimInterval, nil
		}
		if err != nil {
			return err
		}
		select {
		case <-r.stop:
			return nil
		case <-time.After(wait):
		}
	}
}

// step removes the logs that are empty, or else empties one, and says when to come back.
func (r *reclaimer) step() (wait time.Duration, err error) {
	r.takeStock()
	r.internals.clearDiscards()
	r.dropPages()
	empty, best := r.choose()
	switch {
	case len(empty) > 0:
		return r.removeEmpty(empty)
	case best != nil:
		return 0, r.empty(best)
	}
	r.buffer = nil
	return reclaimInterval, nil
}

// takeStock tells the room what Badger has.
func (c *chunkDB) takeStock() {
	logs, logBytes := c.ledger.extent()
	var tables, treeBytes int64
	for _, level := range c.db.Levels() {
		tables, treeBytes = tables+int64(level.NumTables), treeBytes+level.Size
	}
	c.room.logs.Store(logs)
	c.room.logBytes.Store(logBytes)
	c.room.tables.Store(tables)
	c.room.treeBytes.Store(treeBytes)
}

// choose returns the logs without survivors, and the one that is most worth moving.
func (r *reclaimer) choose() (empty []*logAccount, best *logAccount) {
	o, now := r.room.outlook.Load(), time.Now()
	r.ledger.sealedLogs(func(a *logAccount) {
		share, least := a.deadShare(), math.Inf(1)
		if share >= 0.5 && a.halfDeadAt.IsZero() {
			a.halfDeadAt = now
		}
		switch resting := now.Sub(a.pacedAt) > restTime; {
		case a.emptyAt != 0 || a.dead == a.size:
			empty = append(empty, a)
			return
		case a.unreadable:
		case resting && a.size < r.room.valueLog/16: // each start leaves one, and each takes a descriptor
			least = 0
		case o.desperate:
			least = desperateShare
		case o.tight:
			least = tightShare
		case resting:
			least = restingShare
		case share >= 0.5 && now.Sub(a.halfDeadAt).Seconds() >= graceTime.Seconds()*(1-share):
			least = 0.5
		}
		if share >= least && (best == nil || share > best.deadShare()) {
			best = a
		}
	})
	return empty, best
}

// empty moves a log's survivors.
func (r *reclaimer) empty(a *logAccount) error {
	// Half a move would take room and free none.
	if err := r.room.claim(r.ledger.aliveIn(a) + r.room.headroom()); err != nil {
		return err
	}
	log := r.internals.valueLog(a.number).Fd
	survivors, err := r.survey(a, log.Name())
	if errors.Is(err, errLeft) || disk.IsFull(err) {
		return err
	} else if err != nil {
		return r.giveUpOn(a, &DamageError{Path: log.Name(), Err: err})
	}
	for len(survivors) > 0 && r.ledger.aliveIn(a) > 0 {
		n, err := r.moveSome(log, survivors)
		if damage, is := errors.AsType[*DamageError](err); is {
			return r.giveUpOn(a, damage)
		} else if err != nil {
			return err
		}
		survivors = survivors[n:]
	}
	if r.ledger.aliveIn(a) > 0 { // something was neither moved nor seen to die
		if err := r.verifyTree(); err != nil {
			return r.giveUpOn(a, &DamageError{Path: r.dir, Err: err})
		}
	}
	a.emptyAt = r.version()
	return nil
}

// survey finds a log's survivors.
func (r *reclaimer) survey(a *logAccount, path string) ([]survivor, error) {
	survivors, err := r.survivorsIn(a)
	if errors.Is(err, errBrokenEntry) {
		r.room.log.Warn().Str("file", path).Msg("damage in a value log: what is alive in it is moved as it is")
		return r.survivorsByTree(a.number)
	}
	return survivors, err
}

// giveUpOn leaves a log as it is for the rest of the run, and lets the others be collected.
func (r *reclaimer) giveUpOn(a *logAccount, damage *DamageError) error {
	r.room.log.Error().Err(damage).Msg("a value log cannot be collected, and its space stays in use")
	a.unreadable = true
	return nil
}

// moveSome writes the first few survivors anew, but for those that were deleted or replaced meanwhile.
func (r *reclaimer) moveSome(log *os.File, survivors []survivor) (n int, err error) {
	if err := r.interrupted(); err != nil {
		return 0, err
	}
	if r.buffer == nil {
		r.buffer = make([]byte, moveSize+2*partSize)
	}
	var values [][]byte
	size := 0
	for _, s := range survivors[:min(len(survivors), movesAtOnce)] {
		if size >= moveSize {
			break
		}
		value, err := s.value(log, r.buffer[size:][:s.Size])
		if err != nil {
			return 0, &DamageError{Path: log.Name(), Err: err}
		}
		values, size = append(values, value), size+int(s.Size)
	}
	if err := r.room.claim(int64(size) + r.room.headroom()/2); err != nil {
		return 0, err
	}
	b := r.newBatch()
	for i, value := range values {
		s := survivors[i]
		old := b.find(s.key)
		if at, _ := rawbadger.PointerOf(old); at == s.Pointer {
			b.replace(s.key, old, badger.NewEntry(s.key, value).WithMeta(old.UserMeta()))
		}
	}
	if err := b.finish(); err != nil {
		return 0, err
	}
	r.ledger.moved.Add(int64(size))
	r.room.noteProgress()
	r.dropPages()
	return len(values), nil
}

// version is that of the database now.
func (r *reclaimer) version() uint64 {
	txn := r.db.NewTransaction(false)
	defer txn.Discard()
	return max(txn.ReadTs(), 1)
}

// removeEmpty removes the logs that no reader can reach. A snapshot may keep them for minutes, and so long
// nothing more is moved, which would only take more room.
func (r *reclaimer) removeEmpty(logs []*logAccount) (wait time.Duration, err error) {
	now := r.version()
	for _, a := range logs {
		if a.emptyAt == 0 {
			a.emptyAt = now
		}
	}
	r.writing.Lock()
	r.latest.renew(r.db) // or it would count as a reader until the next commit
	r.writing.Unlock()
	time.Sleep(time.Millisecond) // Badger counts its readers in the background
	oldestReader, removed := r.internals.readers.DoneUntil(), 0
	for _, a := range logs {
		if a.emptyAt > oldestReader || removed == 16 {
			continue
		}
		removed++
		if err := r.removeLog(a); err != nil {
			return 0, err
		}
	}
	if removed == 0 {
		return reclaimInterval / 4, nil
	}
	r.room.noteProgress()
	if err := r.fs.SyncDir(r.dir); err != nil { // ext4 counts blocks as free only then
		return 0, err
	}
	return 0, r.renewCensus()
}

// renewCensus spares the next start a thorough audit.
func (r *reclaimer) renewCensus() error {
	if _, err := r.room.look(r.room.headroom()); err != nil {
		return nil //nolint:nilerr // the next write renews it too
	}
	b := r.newBatch()
	b.do(0, func(*badger.Txn) error { return nil })
	return b.finish()
}

// removeLog has Badger collect a log, which to Badger must look the deadest and seem to end at once.
func (r *reclaimer) removeLog(a *logAccount) error {
	const blankEntry, deadest = 16, 1 << 60
	log := r.internals.valueLog(a.number).Fd
	if _, err := log.WriteAt(make([]byte, min(a.size, blankEntry)), rawbadger.LogHeaderSize); err != nil {
		return err
	}
	r.writing.Lock() // Badger reads the memtable's version, which a write changes without a lock
	defer r.writing.Unlock()
	r.internals.discards.Update(a.number, deadest)
	if err := r.log.await(func() error { return r.db.RunValueLogGC(0.5) }); err != nil {
		return fmt.Errorf("remove %s: %w", log.Name(), err)
	}
	r.ledger.close(a)
	r.places.forgetLog(a.number)
	return nil
}

// dropPages keeps the value logs from filling the process's resident memory and its page tables. Only this
// goroutine unmaps them, and only a write remaps one.
func (r *reclaimer) dropPages() {
	if r.mapped = min(r.mapped, host.MappedMemory()); host.MappedMemory() < r.mapped+mappedSlack {
		return
	}
	var numbers []uint32
	r.ledger.sealedLogs(func(a *logAccount) { numbers = append(numbers, a.number) })
	for _, number := range numbers {
		disk.DropPages(r.internals.valueLog(number).Data)
	}
	r.writing.Lock()
	disk.DropPages(r.internals.valueLog(r.internals.activeLog()).Data)
	r.writing.Unlock()
	r.mapped = host.MappedMemory()
}
