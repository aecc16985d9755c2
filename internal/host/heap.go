package host

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"time"
)

// Usage is the process's memory, in bytes.
type Usage struct {
	// Allocated is in Go objects, those that are not yet collected included. Active adds the gaps
	// between them, and Held is all that the runtime has not given back.
	Allocated, Active, Held int64
	// Limit is the runtime's soft limit on Held, or 0.
	Limit int64
	// Resident includes the pages of mapped files, which the kernel can reclaim. Anonymous does not.
	Resident, Anonymous int64
}

// MemoryUsage returns the present figures.
func MemoryUsage() Usage {
	u := Usage{Allocated: HeapInUse(), Held: held(), Limit: metric("/gc/gomemlimit:bytes") % math.MaxInt64}
	u.Active = u.Allocated + metric("/memory/classes/heap/unused:bytes")
	u.Resident, u.Anonymous = resident()
	return u
}

// HeapInUse is the memory in Go objects, those that are not yet collected included.
func HeapInUse() int64 { return metric("/memory/classes/heap/objects:bytes") }

func held() int64 {
	return metric("/memory/classes/total:bytes") - metric("/memory/classes/heap/released:bytes")
}

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// MemoryReport lists the runtime's figures on memory and its collection, one a line.
func MemoryReport() string {
	var report strings.Builder
	for _, m := range metrics.All() {
		if m.Kind == metrics.KindUint64 && (strings.HasPrefix(m.Name, "/memory/") || strings.HasPrefix(m.Name, "/gc/")) {
			fmt.Fprintf(&report, "%s %d\n", m.Name, metric(m.Name))
		}
	}
	return report.String()
}

var purging atomic.Bool

// Purge collects garbage and returns free memory to the operating system, in the background.
func Purge() {
	if purging.CompareAndSwap(false, true) {
		go func() {
			debug.FreeOSMemory()
			purging.Store(false)
		}()
	}
}

var wantedLimit atomic.Int64

// LimitMemory tells PaceCollector what the process should get by with, or 0 for any amount.
func LimitMemory(bytes int64) { wantedLimit.Store(bytes) }

// The garbage that may always gather between two collections is what a tick allocates, within these bounds.
// It leaves holes between live objects, so memory that it has once taken cannot all be given back.
const (
	calmHeadroom = 12 << 20
	busyHeadroom = 32 << 20
)

// PaceCollector steers the garbage collector for the rest of the process. An operator's GOGC and
// GOMEMLIMIT take precedence.
func PaceCollector() {
	setsPercent, setsLimit := os.Getenv("GOGC") == "", os.Getenv("GOMEMLIMIT") == ""
	go func() {
		percent, limit := int64(100), int64(math.MaxInt64)
		var quiet lull
		for ticker := time.NewTicker(100 * time.Millisecond); ; <-ticker.C {
			allocated := metric("/gc/heap/allocs:bytes")
			headroom := min(max(allocated-quiet.allocated, calmHeadroom), busyHeadroom)
			live := metric("/gc/heap/live:bytes")
			if quiet.began(allocated, live) {
				Purge()
			}
			// Either setting stops the world, so small changes are not made.
			if next := gcPercent(live, metric("/gc/scan/heap:bytes"), headroom); setsPercent && differs(next, percent, 4) {
				percent = next
				debug.SetGCPercent(int(percent))
			}
			// What the runtime holds outside objects and free pages, no collection can give back.
			needed := live + held() - HeapInUse() - metric("/memory/classes/heap/free:bytes")
			if next := softLimit(wantedLimit.Load(), needed); setsLimit && differs(next, limit, 64) {
				limit = next
				debug.SetMemoryLimit(limit)
			}
		}
	}()
}

// differs reports whether a and b are more than 1/n apart.
func differs(a, b, n int64) bool { return max(a, b)-min(a, b) > max(a, b)/n }

// gcPercent keeps the collector's headroom at a tenth of the live heap, or up to a quarter if much of
// that has pointers, but at no less than least. Slabs without pointers are cheap to collect: Go's
// default would waste memory on a large heap, and collect a small one hundreds of times a second.
func gcPercent(live, withPointers, least int64) int64 {
	const minHeap = 4 << 20
	return 100 * max(least, live/10, min(withPointers, live/4)) / max(live, minHeap)
}

// lull notices when a burst of allocation is over. Its garbage would otherwise stay for minutes.
type lull struct {
	allocated, purgedAt int64 // readings of all bytes ever allocated
	quietTicks          int
}

func (l *lull) began(allocated, live int64) bool {
	const trickle, ticks = 64 << 10, 20
	if l.quietTicks++; allocated-l.allocated > trickle {
		l.quietTicks = 0
	}
	l.allocated = allocated
	worthPurging := min(max(live/16, calmHeadroom/2), 2*busyHeadroom)
	if l.quietTicks < ticks || allocated-l.purgedAt < worthPurging {
		return false
	}
	l.purgedAt = allocated
	return true
}

// softLimit gives way when more than the wanted limit is needed, as after maxmemory was lowered.
// Otherwise the collector would run without a pause, and free nothing.
func softLimit(wanted, needed int64) int64 {
	if wanted == 0 {
		return math.MaxInt64
	}
	return max(wanted, needed+max(needed/8, busyHeadroom))
}
