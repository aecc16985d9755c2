// Package host asks the operating system and the Go runtime about resources.
package host

import (
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"golang.org/x/sys/unix"
)

// FileLimit is the number of files that the process may have open.
func FileLimit() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// CPUTime is what the process has used.
func CPUTime() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

// HeapInUse is the memory in Go objects, those that are not yet collected included.
func HeapInUse() int64 { return metric("/memory/classes/heap/objects:bytes") }

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// PaceCollector keeps the garbage collector's headroom at a quarter of the live heap, but at no less
// than 32 MB, for the rest of the process. The heap is mostly slabs without pointers, so a collection is
// cheap: Go's default would waste memory on a large heap, and collect a small one hundreds of times a
// second. An operator's GOGC takes precedence.
func PaceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const minHeadroom, minHeap = 32 << 20, 4 << 20
	go func() {
		current := int64(100)
		for ticker := time.NewTicker(100 * time.Millisecond); ; <-ticker.C {
			percent := max(25, 100*minHeadroom/max(metric("/gc/heap/live:bytes"), minHeap))
			if percent*4 < current*3 || percent*3 > current*4 { // setting it stops the world
				debug.SetGCPercent(int(percent))
				current = percent
			}
		}
	}()
}
