package server_test

import "testing"

// Stopping would not help: the same timer would meet the same damage after each restart.
func TestATimerThatMeetsDamagedJobsLeavesTheServerRunning(t *testing.T) {
	for name, each := range map[string]string{
		"delayed jobs":    `redis.call('QPUSH', 'q', job, 'DELAY', 1)`,
		"delayed entries": `redis.call('XDELAY', 'q', 'DELAY', 1, 'job', job)`,
		"leases":          `redis.call('LPUSH', 'q', job) redis.call('QLEASE', 0, 1, 1, 'q')`,
	} {
		t.Run(name, func(t *testing.T) {
			b := startSlow(t, 0)
			b.control.expect("OK", "MULTI")
			b.control.expect("QUEUED", "EVAL", `local job = string.rep('x', 1000) for n = 1, 100 do `+each+` end`, "0")
			b.control.expect("QUEUED", "CLIENT", "PAUSE", "600000", "WRITE") // holds the timers
			b.control.do("EXEC")
			b.store()
			b.evict()
			b.read.Clear()
			b.failFrom.Store(3) // the second segment, after the branch and the first
			b.control.expect("OK", "CLIENT", "UNPAUSE")
			b.await("cache_failed_loads", 1)
			b.control.expect("OK", "SET", "other", "value")
			b.control.expect("1", "DEL", "q")
		})
	}
}
