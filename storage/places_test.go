package storage

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"
)

func (y *yard) mustBePlaced(ids []uint64, want bool) {
	y.t.Helper()
	for _, id := range ids {
		if got, found := y.readFromPlace(id); found != want || found && !bytes.Equal(got, y.contents(id)) {
			y.t.Fatalf("chunk %d has %d bytes at its place (found: %t)", id, len(got), found)
		}
	}
}

// damage inverts a byte of a chunk's contents on the disk.
func (c *chunkDB) damage(t *testing.T, id uint64, offset int) {
	t.Helper()
	_, err := c.read(id)
	must(t, err)
	log, at := c.placeOf(id)
	f, err := os.OpenFile(log.Name(), os.O_RDWR, 0)
	must(t, err)
	b, where := []byte{0}, int64(at.offset)+int64(offset)
	_, err = f.ReadAt(b, where)
	must(t, err)
	_, err = f.WriteAt([]byte{^b[0]}, where)
	must(t, errors.Join(err, f.Close()))
}

func TestPlacesAreLearnedFromWritesReadsAndMoves(t *testing.T) {
	y := newYard(t, 1000)
	ids := y.store(100)
	y.mustBePlaced(ids, true)

	y.reopen()
	y.mustBePlaced(ids, false)
	y.mustHold(ids)
	y.mustBePlaced(ids, true)

	ids = y.thin(ids, 10)
	y.awaitRemoval(1)
	y.mustBePlaced(ids, true)
}

func TestADeletedChunkCannotBeRead(t *testing.T) {
	y := newYard(t, 1000)
	ids := y.store(2)
	must(t, y.remove(ids[:1]))
	if _, err := y.read(ids[0]); err == nil {
		t.Error("it was read")
	}
	y.mustBePlaced(ids[1:], true)
}

func TestAWrongPlaceCostsOnlyALookUp(t *testing.T) {
	y := newYard(t, 1000)
	ids := y.store(3)
	slots := y.places.slots
	slots[ids[0]] = slots[ids[2]]
	slots[ids[1]].log++
	slots[ids[2]].offset = 1 << 31
	y.mustBePlaced(ids, false)
	y.mustHold(ids)
}

func TestAnExcerptIsVerifiedByItself(t *testing.T) {
	y := newYard(t, 0)
	var out outbox
	out.add(nil, 1, func(e *Encoder) { e.String("one"); e.String("two"); e.String("and enough not to be padded") })
	out.seal()
	must(t, out.flush(y.chunkDB))
	contents, err := y.read(1)
	must(t, err)
	first, rest := NewSpan(contents, 0, 4, 1), NewSpan(contents, 4, len(contents), 2)

	cs, node := Chunks{readUnchecked: y.readUnchecked}, &cell{Chunk: Chunk{id: 1}}
	excerpt := func(span Span, credit time.Duration) string {
		cs.fetcher.credit.Store(int64(credit))
		strings, _ := cs.Excerpt(node, span)
		return string(strings)
	}
	if got := excerpt(first, 0); got != "" {
		t.Errorf("got %q from a slow disk", got)
	}
	y.damage(t, 1, 2)
	if got := excerpt(first, maxCredit); got != "" {
		t.Errorf("got %q from the damaged part", got)
	}
	if got := excerpt(rest, maxCredit); got != string(contents[4:]) {
		t.Errorf("got %q from the sound part", got)
	}
}

// BenchmarkRead is the time to read one of many small segments that the kernel has in memory.
func BenchmarkRead(b *testing.B) {
	const chunks = 50_000
	y := newYard(b, 4<<10)
	y.store(chunks)
	for name, read := range map[string]func(uint64) ([]byte, error){
		"from its place": y.read,
		"through Badger": func(id uint64) ([]byte, error) { return y.readAt(nil, id) },
	} {
		b.Run(name, func(b *testing.B) {
			for n := uint64(0); b.Loop(); n++ {
				if _, err := read(1 + n*7919%chunks); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
