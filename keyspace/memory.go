package keyspace

import (
	"sync"

	"example.org/broker/internal/command"
	"example.org/broker/internal/host"
	"example.org/broker/storage/table"
)

// A database's table adds up the memory of its keys, and of each object as it was last weighed. A
// command that may change an object takes its weight back and lists the key. The list is worked off
// before anybody sees the sum, so a busy key is weighed once for many commands.

// maxUnweighed is the length from which the list is worked off after a command.
const maxUnweighed = 32

type accounts struct{ unweighed []unweighedKey }

type unweighedKey struct {
	table *table.Table
	key   []byte
}

// willChange must precede a change to the object of an entry.
func (db *DB) willChange(ref table.Ref) {
	if db.table.Unweigh(ref) {
		db.weighLater(ref)
	}
}

func (db *DB) weighLater(ref table.Ref) {
	db.keyspace.unweighed = append(db.keyspace.unweighed, unweighedKey{db.table, ref.Key()})
}

// weigh must not be called while a command is changing objects.
func (ks *Keyspace) weigh() {
	for _, u := range ks.unweighed {
		ks.weighEntry(u.table, u.table.Find(u.key))
	}
	clear(ks.unweighed)
	if ks.unweighed = ks.unweighed[:0]; cap(ks.unweighed) > 32*maxUnweighed {
		ks.unweighed = nil
	}
}

func (ks *Keyspace) weighEntry(in *table.Table, ref table.Ref) {
	if entry, _ := ref.Entry(); entry.Object != nil {
		memory, cold := ks.measure(entry)
		in.SetWeight(ref, memory-cold)
	}
}

// measure returns the Memory of an entry's object, and its Cold part.
func (ks *Keyspace) measure(entry Entry) (memory, cold int) {
	t := ks.types[entry.Kind]
	if entry.Object == nil || t.Memory == nil {
		return 0, 0
	}
	if t.Cold != nil {
		cold = t.Cold(entry.Object)
	}
	return t.Memory(entry.Object), cold
}

// CheckCopy refuses a command that would hold all of a value in memory, if too much of that can be on disk.
func (c *Call) CheckCopy(entry Entry) error {
	_, cold := c.DB.keyspace.measure(entry)
	if cold == 0 || c.Replaying() {
		return nil
	}
	if limit := c.Config().CopyMemory.Of(machineMemory()); limit > 0 && int64(cold) > limit {
		return command.Error("OOM the value is larger than 'copy-max-memory'.")
	}
	return nil
}

var machineMemory = sync.OnceValue(host.Memory)

// Memory is the bytes that all keys and their values need, which is what maxmemory limits.
func (ks *Keyspace) Memory() (bytes int64) {
	ks.weigh()
	for i := range ks.dbs {
		bytes += int64(ks.dbs[i].table.Memory() + ks.dbs[i].alarms.Memory())
	}
	ks.Stats.PeakMemory = max(ks.Stats.PeakMemory, bytes)
	return bytes
}

// Overhead is the database's part of Memory that goes to finding keys, and to finding their timed work.
func (db *DB) Overhead() (keys, alarms int64) {
	return int64(db.table.Overhead()), int64(db.alarms.Memory())
}
