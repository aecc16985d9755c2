package keyspace

import (
	"fmt"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/storage"
)

// journal writes commands into the store's open batch, which is a series of records:
//
//	command: n > 0, then n strings
//	context: 0, database, Unix time in milliseconds
//
// A context holds for the commands after it in the same batch.
type journal struct {
	store     *storage.Store
	replaying bool
	mirror    Mirror // nil unless another server follows this one
	shown     [16][]byte

	batch uint64 // in which the last context was written
	db    int
	now   int64
}

// Record puts a command into the journal now. It is for what the running command only comes upon, such
// as an expiry; see Call.Record for its own outcome.
func (db *DB) Record(words ...[]byte) {
	j, now := &db.keyspace.journal, db.keyspace.Now
	if j.replaying {
		return
	}
	batch, e := j.store.OpenBatch()
	if batch != j.batch || db.index != j.db || now != j.now {
		j.batch, j.db, j.now = batch, db.index, now
		e.Count(0)
		e.Count(db.index)
		e.Int(now)
	}
	e.List(words)
	if j.mirror != nil {
		// A copy lets callers keep their list of words on the stack.
		shown := append(j.shown[:0], words...)
		j.mirror.Recorded(db, shown)
		clear(j.shown[:])
	}
}

// Replay runs the commands of a batch from the journal. Keys do not expire meanwhile: those that did
// have a DEL of their own.
func (ks *Keyspace) Replay(d *storage.Decoder, commands *command.Table[*Call]) error {
	ks.journal.replaying = true
	defer func() { ks.journal.replaying = false }()

	call := Call{Reply: &resp.Writer{}, DB: ks.DB(0)}
	for d.More() {
		count := d.Count()
		if count == 0 {
			call.DB, ks.Now = ks.DB(d.Count()), d.Int()
			continue
		}
		call.Args = call.Args[:0]
		for range count {
			call.Args = append(call.Args, d.Bytes())
		}
		entry, err := commands.Resolve(call.Args)
		if err == nil {
			err = call.Run(entry.Run)
		}
		if err != nil {
			return fmt.Errorf("cannot replay %s: %w", call.Args[0], err)
		}
		call.Reply.Discard(call.Reply.Len())
	}
	return nil
}
