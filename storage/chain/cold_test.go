package chain

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.org/broker/storage"
)

// coldModel has a stored chain of full segments, twenty times the size of its cache.
func coldModel(t *testing.T, keySize int) *model {
	m := &model{T: t, Rand: rand.New(rand.NewPCG(7, 0)), keySize: keySize, dir: t.TempDir()}
	m.open()
	t.Cleanup(func() { _ = m.store.Close() }) // some tests break it
	for i := range uint64(20_000) {
		m.want = append(m.want, slices.Concat(binary.BigEndian.AppendUint64(nil, 2*i), m.element(90)))
		m.chain.Append(m.want[i])
	}
	m.must(m.store.Checkpoint())
	return m
}

func (m *model) replaceOne() {
	i := m.IntN(len(m.want))
	m.want[i] = slices.Concat(m.key(m.want[i]), m.element(len(m.want[i]))[:len(m.want[i])-len(m.key(m.want[i]))])
	m.chain.Replace(i, m.want[i])
}

func (m *model) mustTakeLittleMemory() {
	m.Helper()
	m.store.Work(0)
	if stats := m.store.Chunks().Stats(); stats.Stored+stats.Unstored > int64(m.chain.Bytes()/8) {
		m.Fatalf("%d bytes take %+v", m.chain.Bytes(), stats)
	}
}

func TestSegmentsWithAFewChangesLeaveMemory(t *testing.T) {
	m := coldModel(t, Unordered)
	for range 200 {
		m.replaceOne()
		m.delete(1+m.IntN(len(m.want)-2), 1)
	}
	m.mustTakeLittleMemory()
	m.verify(&m.chain)

	for range 3 { // each patch is frozen, changes again, and gets a new base
		m.store.RequestCheckpoint()
		for m.store.Commit(); m.store.Stats().Checkpointing; m.store.Work(0) {
			m.replaceOne()
			m.must(m.store.Err())
		}
		m.verify(&m.chain)
	}
	m.must(m.store.Checkpoint())
	if unstored := m.store.Chunks().Stats().Unstored; unstored != 0 {
		t.Errorf("%d bytes are left to store", unstored)
	}
	m.reopen()
	m.verify(&m.chain)
}

func TestACloneTakesLittleMemoryAndOutlivesItsOriginal(t *testing.T) {
	m := coldModel(t, 8)
	clone, want := m.chain.Clone(), slices.Clone(m.want)
	m.mustTakeLittleMemory()
	for range 100 {
		m.replaceOne()
	}
	m.chain.Drop(m.store.Chunks())
	m.chain, m.want = clone, want
	m.replaceOne()
	m.verify(&m.chain)
	m.must(m.store.Checkpoint())
	m.reopen()
	m.verify(&m.chain)
}

func TestACloneOfPatchesTakesLittleMemoryAndOutlivesTheirBases(t *testing.T) {
	m := coldModel(t, 8)
	for _, meanwhile := range []bool{false, true, true} {
		for range 100 {
			m.replaceOne()
		}
		if meanwhile { // the bases are garbage of the checkpoint that now begins
			m.store.RequestCheckpoint()
			m.store.Commit()
		}
		before := m.store.Chunks().Stats().Unstored
		clone := m.chain.Clone()
		if took := m.store.Chunks().Stats().Unstored - before; took > int64(m.chain.Bytes()/8) {
			t.Fatalf("a clone of %d bytes takes %d", m.chain.Bytes(), took)
		}
		m.chain.Drop(m.store.Chunks())
		m.chain = clone
		m.verify(&m.chain)
		m.must(m.store.Checkpoint())
	}
	m.reopen()
	m.verify(&m.chain)
}

func TestReadsAtRandomFindTheSameInPartsOfSegments(t *testing.T) {
	m := coldModel(t, 8)
	for range 2000 {
		if m.probe(); m.IntN(50) == 0 {
			m.change()
		}
		m.background()
	}
}

func TestACheckpointFailsRatherThanPatchADamagedSegment(t *testing.T) {
	m := coldModel(t, 8)
	m.chain.Delete(10_000, 1)
	m.store.Configure(storage.Settings{Sync: storage.SyncNever, CheckpointSize: 1 << 30})
	for m.store.Chunks().Stats().Stored > 0 {
		m.store.Work(0)
	}
	m.damage(m.want[10_000])

	if _, damage := errors.AsType[*storage.DamageError](m.store.Checkpoint()); !damage {
		t.Errorf("the checkpoint ends with %v", m.store.Err())
	}
}

func TestAWriteThatHasBegunKeepsToThePartsThatItRead(t *testing.T) {
	m := coldModel(t, 8)
	m.must(m.store.Close())
	m.open()
	m.chain.At(1000)
	segment, within := m.chain.leafAt(1000)
	first := 1000 - within
	for i := 0; segment.resident; i++ {
		m.chain.Need(3000+i%5*1500, 1)
	}
	m.damage(m.want[first+segment.count-2])

	m.store.Chunks().Alter()
	for range 2 * glancesPerLoad {
		if !bytes.Equal(m.chain.At(first), m.want[first]) {
			t.Fatal("the element is wrong")
		}
	}
}

// damage overwrites the start of a stored element.
func (m *model) damage(element []byte) {
	logs, err := filepath.Glob(filepath.Join(m.dir, "*", "*.vlog"))
	m.must(err)
	log, err := os.OpenFile(logs[0], os.O_RDWR, 0)
	m.must(err)
	contents, err := io.ReadAll(io.LimitReader(log, 4<<20))
	m.must(err)
	_, err = log.WriteAt([]byte("damage"), int64(bytes.Index(contents, element)))
	m.must(errors.Join(err, log.Close()))
}
