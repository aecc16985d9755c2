package consumergroups_test

import (
	"fmt"
	"syscall"
	"testing"
)

// BenchmarkPolicies is the time for one message's XADD, delivery and acknowledgement, in batches of 64 that
// go round 1,000 streams. The patterns begin with a star, and each stream matches one.
func BenchmarkPolicies(b *testing.B) {
	const keys, batch = 1000, 64
	for name, options := range map[string][]any{
		"none":         nil,
		"redelivery":   {"ACK-WAIT", 30_000, "BACKOFF", 100, "MAX-DELIVERIES", 5, "CONSUMER-IDLE", 60_000},
		"and trimming": {"ACK-WAIT", 30_000, "MAX-LEN", 1_000_000, "MAX-AGE", 60_000, "MAX-BYTES", 1 << 30},
	} {
		b.Run(name, func(b *testing.B) {
			d := openDirect(b)
			var adds, reads, acks [keys][][]byte
			for i := range keys {
				key := fmt.Sprintf("jobs:%06d", i)
				if options != nil {
					d.do(append([]any{"POLICY", "SET", "*" + key[4:]}, options...)...)
				}
				d.do("XGROUP", "CREATE", key, "g", "$", "MKSTREAM")
				adds[i] = words("XADD", key, "*", "field", payload)
				reads[i] = words("XREADGROUP", "GROUP", "g", "ann", "COUNT", batch, "STREAMS", key, ">")
				acks[i] = append(words("XACK", key, "g"), make([][]byte, batch)...)
			}
			b.ReportAllocs()
			b.ResetTimer()
			for n := 0; n < b.N; n += batch {
				i := n / batch % keys
				d.pass(1)
				for seq := range batch {
					d.Run(adds[i])
					acks[i][3+seq] = appendID(acks[i][3+seq][:0], d.Keyspace.Now, seq)
				}
				d.Run(reads[i])
				if d.Run(acks[i]); n%512 == 0 {
					d.settle()
				}
			}
		})
	}
}

// BenchmarkFailures is the CPU time for each entry of work on a million pending ones. Run it once: -benchtime 1x.
func BenchmarkFailures(b *testing.B) {
	const pending = 1_000_000
	d := openDirect(b)
	d.Settings.CacheSize = 1 << 30
	d.Reconfigure()
	d.do("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM")
	d.fill(pending)
	readAll := func() {
		for i := range pending / 100 {
			d.Run(words("XREADGROUP", "GROUP", "g", i%4, "COUNT", 100, "STREAMS", "s", ">"))
			d.settle()
		}
	}
	readAll()
	for _, key := range []string{"a", "b"} {
		d.do("COPY", "s", key)
	}
	d.do("POLICY", "SET", "s", "ACK-WAIT", 1000, "BACKOFF", 1000, "MAX-DELIVERIES", 2)
	for _, step := range []struct {
		name  string
		count float64
		work  func()
	}{
		{"time-out", pending, func() { d.pass(1001) }},
		{"idle-read", 100_000, func() {
			for read, n := words("XREADGROUP", "GROUP", "g", 0, "STREAMS", "s", ">"), 0; n < 100_000; n++ {
				d.Run(read)
			}
		}},
		{"redelivery", pending, func() { d.pass(1001); readAll() }},
		{"dead-letter", pending, func() { d.pass(1001) }},
		{"redrive", pending, func() {
			for d.ask("QREDRIVE", "s").Int() > 0 {
				d.settle()
			}
		}},
		{"delconsumer", pending / 4, func() { d.do("XGROUP", "DELCONSUMER", "a", "g", 1) }},
		{"delref", pending / 2, func() { d.do("XTRIM", "b", "MAXLEN", pending/2, "DELREF") }},
	} {
		began := cpuTime(b)
		step.work()
		b.ReportMetric(float64(cpuTime(b)-began)/step.count, "ns/"+step.name)
	}
	b.ReportMetric(0, "ns/op")
}

func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return usage.Utime.Nano() + usage.Stime.Nano()
}
