package table

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"

	"example.org/broker/storage"
)

const benchKeys = 1_000_000

func filled(valueSize int) *Table {
	t, key, value := NewStamped(new(storage.Chunks)), []byte("key:"), make([]byte, valueSize)
	for n := range benchKeys {
		key = strconv.AppendInt(key[:len("key:")], int64(n), 10)
		t.Put(key, Entry{Value: value})
	}
	return t
}

func BenchmarkFill(b *testing.B) {
	for _, size := range []int{16, 100} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			b.ReportAllocs()
			var t *Table
			for b.Loop() {
				t = filled(size)
			}
			var heap runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&heap)
			b.ReportMetric(float64(heap.HeapAlloc)/float64(t.Len()), "live-B/key")
			b.ReportMetric(float64(heap.HeapInuse)/float64(t.Len()), "held-B/key")
		})
	}
}

func BenchmarkBuild(b *testing.B) {
	key, value := []byte("key:"), make([]byte, 16)
	for b.Loop() {
		builder := NewBuilder(new(storage.Chunks))
		for n := range benchKeys {
			key = strconv.AppendInt(key[:len("key:")], int64(n), 10)
			builder.Add(key, &Entry{Value: value})
		}
		builder.Table()
	}
}

func BenchmarkScan(b *testing.B) {
	t := filled(16)
	for b.Loop() {
		t.Scan(rand.Uint64N(1<<cursorBits), 10, func(Ref) {})
	}
}

func BenchmarkRandom(b *testing.B) {
	t := filled(16)
	for b.Loop() {
		t.Random()
	}
}

func BenchmarkPrefetch(b *testing.B) {
	for _, size := range []int{0, 100} {
		t, lookups := filled(size), make([]Lookup, 2*together)
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			for b.Loop() {
				for i, l := range lookups {
					lookups[i] = Lookup{t, strconv.AppendInt(append(l.Key[:0], "key:"...), rand.Int64N(benchKeys), 10)}
				}
				Prefetch(lookups)
				for _, l := range lookups {
					runtime.KeepAlive(bytes.Count(t.Find(l.Key).Value(), []byte{1}))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(lookups)), "ns/key")
		})
	}
}

func BenchmarkExpiryAmongLastingKeys(b *testing.B) {
	t, key, now := filled(16), []byte("new:"), int64(0)
	for b.Loop() {
		now++
		key = strconv.AppendInt(key[:len("new:")], now, 10)
		t.Put(key, Entry{Deadline: now})
		for _, overdue := range t.Overdue(now + 1) {
			t.Delete(overdue)
		}
	}
}
