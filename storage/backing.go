package storage

import (
	"cmp"
	"errors"
	"os"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/rs/zerolog"

	"example.org/broker/storage/disk"
)

// Badger writes through mappings of sparse files, where a full disk means SIGBUS. So every write to it goes
// through this file, which first gives real blocks to the ranges that it will touch. That leaves the files
// that Badger makes and touches in one step. For those there is headroom, which is checked just before, and a
// new value log gets the blocks that the last one had to spare.

// largestFolio is how much of a file the kernel may want blocks for when one byte of it is touched.
const largestFolio = 2 << 20

// backing is the part of a chunkDB that deals with room on the disk.
type backing struct {
	room        *room
	internals   *internals
	compactions *compactions
	logSyncer   logSyncer

	// writing is held for the life of a batch.
	writing sync.Mutex
	ledger  ledger
}

// findRoom must precede opening, which itself makes files.
func (c *chunkDB) findRoom(log zerolog.Logger) error {
	c.room = newRoom(c.dir, log)
	if err := c.room.claimBriefly(c.room.headroom()); IsShortage(err) {
		return err
	}
	return nil // opening has more to say about any other trouble
}

func (c *chunkDB) openBadger() (err error) {
	c.compactions = newCompactions(c.log, c.room)
	c.logSyncer.Logger = c.compactions
	if c.db, err = badger.Open(badgerOptions(c.dir, &c.logSyncer)); err != nil {
		return err
	}
	c.internals = internalsOf(c.db)
	c.latest.renew(c.db)
	c.compactions.begin(c.internals)
	c.logSyncer.begin(c.internals)
	c.ledger.open(c.internals)
	c.takeStock()
	discards := c.internals.discardsFile()
	_ = allocate(discards.Fd, 0, int64(len(discards.Data))) // there is headroom, and little of it is ever touched
	return nil
}

// closeBadger leaves the database as a killed process would if closing it, which writes a table, is not
// safe. Every commit was synced, so nothing is lost.
func (c *chunkDB) closeBadger() error {
	if err := c.room.claimBriefly(c.room.headroom() / 2); IsShortage(err) {
		c.compactions.halt()
		c.room.log.Warn().Err(err).Msg("Badger is left unclosed, which loses nothing")
		return nil
	}
	return c.db.Close()
}

// allocateFor must precede the commit of a transaction whose values have the given size.
func (c *chunkDB) allocateFor(size int) error {
	const keysAndHeaders = memTableSize / 4 // Badger takes no more in one transaction
	in := c.internals
	err := allocate(in.memTableLog().Fd, 0, 2*memTableSize)
	if size > 0 {
		err = cmp.Or(err, allocate(in.valueLog(in.activeLog()).Fd, int64(in.logEnd.Load()), int64(size)+keysAndHeaders+largestFolio))
	}
	return c.room.asShortage(err)
}

// allocate does nothing on a filesystem that cannot. The look before each write must do there.
func allocate(f *os.File, offset, size int64) error {
	if err := disk.Allocate(f, offset, size); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
