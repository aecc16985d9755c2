package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"

	"example.org/broker/storage"
)

func (t *Table) largestPage() (count, size int) {
	for number := range t.pages {
		count, size = max(count, t.page(number).count), max(size, t.page(number).live)
	}
	return count, size
}

func TestDeletingWhatAScanFindsCrowdsNoPage(t *testing.T) {
	const keys = 20_000
	table := New(new(storage.Chunks))
	for n := range keys {
		table.Put([]byte(keyFor(n)), Entry{})
	}
	for table.Len() > 0 {
		var found [][]byte
		table.Scan(0, 100, func(ref Ref) { found = append(found, ref.Key()) })
		for _, key := range found {
			table.Delete(key)
		}
		if count, _ := table.largestPage(); count > fullestPage {
			t.Fatalf("with %d keys left, a page has %d", table.Len(), count)
		}
	}
	if table.pages > 1 {
		t.Errorf("the empty table has %d pages", table.pages)
	}
}

// similarKeys returns keys whose hashes end in so many set bits. They are what is left of a large table whose
// consumer takes the first that a scan finds.
func (t *Table) similarKeys(count, bits int) (keys [][]byte) {
	var key [8]byte
	for n := uint64(0); len(keys) < count; n++ {
		if binary.BigEndian.PutUint64(key[:], n); ^t.hash(key[:])%(1<<bits) == 0 {
			keys = append(keys, bytes.Clone(key[:]))
		}
	}
	return keys
}

func TestALargeTableShrinksWithItsLastKeys(t *testing.T) {
	const depth = 12
	table := New(new(storage.Chunks))
	for table.pages < 1<<depth {
		table.split()
	}
	keys := table.similarKeys(2*fullestPage, depth)
	for _, key := range keys {
		table.Put(key, Entry{})
	}
	for _, key := range keys {
		if _, found := table.Delete(key); !found {
			t.Fatalf("key %x is missing", key)
		}
	}
	if table.pages > 1 {
		t.Errorf("the empty table has %d pages", table.pages)
	}
}

func TestKeysWithSimilarHashesMakeTheTableGrow(t *testing.T) {
	table, value := New(new(storage.Chunks)), make([]byte, MaxValue)
	for _, key := range table.similarKeys(2200, 11) {
		table.Put(key, Entry{Value: value})
	}
	if _, size := table.largestPage(); size > 2*bulgingBytes {
		t.Errorf("a page has %d bytes", size)
	}
}

// Stored tables may have such a page.
func TestAPageHoldsAsMuchAsAddressesReach(t *testing.T) {
	const keys = addressMask / (MaxValue + 2*headerSize)
	var p page
	table := New(new(storage.Chunks))
	value := func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, MaxValue) }
	for n := range keys {
		key := fmt.Append(nil, n)
		p.put(table.hash(key), key, &Entry{Value: value(n)}, new(Entry), 0)
	}
	for n := range keys {
		key := fmt.Append(nil, n)
		if entry, _ := p.ref(table.hash(key), key).Entry(); !bytes.Equal(entry.Value, value(n)) {
			t.Fatalf("key %d has the wrong value", n)
		}
	}
}

func TestAValueOutlastsChangesToOtherEntries(t *testing.T) {
	const keys = 20 * splitAbove
	table := New(new(storage.Chunks))
	table.Put([]byte("kept"), Entry{Value: []byte("value")})
	var views [][]byte
	for n := range 2 * keys { // the table grows and then shrinks
		views = append(views, table.Find([]byte("kept")).Value())
		if key := fmt.Append(nil, n%keys); n < keys {
			table.Put(key, Entry{Value: key})
		} else {
			table.Delete(key)
		}
	}
	for n, view := range views {
		if string(view) != "value" {
			t.Fatalf("the value from before change %d became %q", n, view)
		}
	}
}
