package consumergroups_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var payload = strings.Repeat("x", 100)

// settle keeps the journal and the checkpoints going, as a server does between commands.
func (d *direct) settle() {
	d.Store.Commit()
	d.Store.Work(0)
}

// appendID appends the text of an ID.
func appendID(dst []byte, ms int64, seq int) []byte {
	return strconv.AppendInt(append(strconv.AppendInt(dst, ms, 10), '-'), int64(seq), 10)
}

// BenchmarkAdd is the time for one XADD.
func BenchmarkAdd(b *testing.B) {
	for _, options := range []string{"", "MAXLEN ~ 100000", "MAXLEN 100000", "IDMPAUTO p"} {
		b.Run(options, func(b *testing.B) {
			d := openDirect(b)
			var add [][]byte
			for word := range strings.FieldsSeq("XADD s " + options + " * field " + payload) {
				add = append(add, []byte(word))
			}
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				strconv.AppendInt(add[len(add)-1][1:1], int64(n), 10)
				if d.Run(add); n%512 == 0 {
					d.Keyspace.Now++
					d.settle()
				}
			}
		})
	}
}

// BenchmarkAddReadAck is the time for one message's XADD, delivery and acknowledgement, with eight
// consumers that each hold a batch.
func BenchmarkAddReadAck(b *testing.B) {
	const consumers = 8
	for _, batch := range []int{1, 64} {
		b.Run(fmt.Sprint("batch ", batch), func(b *testing.B) {
			d := openDirect(b)
			d.do("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
			add := words("XADD", "s", "*", "field", payload)
			var reads, acks [consumers][][]byte
			for i := range consumers {
				reads[i] = words("XREADGROUP", "GROUP", "g", i, "COUNT", batch, "BLOCK", 0, "STREAMS", "s", ">")
				acks[i] = append(words("XACK", "s", "g"), make([][]byte, batch)...)
			}
			b.ReportAllocs()
			b.ResetTimer()
			for n := 0; n < b.N; n += consumers * batch {
				for i := range consumers {
					d.Keyspace.Now++
					for seq := range batch {
						d.Run(add)
						acks[i][3+seq] = appendID(acks[i][3+seq][:0], d.Keyspace.Now, seq)
					}
					d.Run(reads[i])
				}
				for i := range consumers {
					d.Run(acks[i*3%consumers])
				}
				if n%512 == 0 {
					d.settle()
				}
			}
		})
	}
}

// BenchmarkMillionPending is the time for one command on a long pending list.
func BenchmarkMillionPending(b *testing.B) {
	const pending, consumers = 1_000_000, 100
	d := openDirect(b)
	d.Settings.CacheSize = 1 << 30
	d.Reconfigure()
	d.do("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
	add := words("XADD", "s", "*", "f", "v")
	for range pending {
		d.Run(add)
	}
	d.Store.Flush()
	before := liveHeap()
	for i := range pending / 100 {
		d.do("XREADGROUP", "GROUP", "g", i%consumers, "COUNT", 100, "STREAMS", "s", ">")
	}
	bytesEach := float64(liveHeap()-before) / pending

	// Each command leaves as many pending as it found. ID stands for one of them.
	for _, line := range []string{
		"XCLAIM s g 0 0 ID JUSTID",
		"XREADGROUP GROUP g 1 COUNT 1 STREAMS s ID",
		"XREADGROUP GROUP g 1 COUNT 1 CLAIM 0 STREAMS s >",
		"XACK s g ID; XNACK s g FAIL IDS 1 ID FORCE",
	} {
		b.Run(line, func(b *testing.B) {
			id := appendID(nil, d.Keyspace.Now, pending-1)
			var commands [][][]byte
			for text := range strings.SplitSeq(line, ";") {
				commands = append(commands, bytes.Fields([]byte(text)))
				if i := slices.Index(strings.Fields(text), "ID"); i >= 0 {
					commands[len(commands)-1][i] = id
				}
			}
			for n := 0; b.Loop(); n++ {
				appendID(id[:0], d.Keyspace.Now, pending/10+n*7919%(pending*9/10)) // always as long
				for _, command := range commands {
					d.Run(command)
				}
			}
			b.ReportMetric(bytesEach, "B/pending")
		})
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
