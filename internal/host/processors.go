package host

import (
	"os"
	"runtime"
	"sync"
)

// Cores is how many the process may use at once.
func Cores() int { return cores() }

var cores = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

// SpareProcessors lets more goroutines run than a small machine has cores, unless the operator has set GOMAXPROCS.
// Go takes the loop's processor away while that waits in the kernel, and a goroutine of Badger's that faults
// on a mapped file keeps it. With only two, the loop then waits for tens of milliseconds to get one back.
func SpareProcessors() {
	const least = 4
	if Cores() < least && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(least)
	}
}
