package conformance

import "fmt"

func init() {
	recipes = append(recipes, recipe{"jobs", storeJobs, journalJobs})
	for _, key := range []string{"q:leases", "q:delayed", "q:stuck", "q:returned", "q:j:leases", "q:j:delayed", "q:j:timed"} {
		meaningProbes = append(meaningProbes, command("QPENDING", key, "COUNT", 1000))
	}
	for _, key := range []string{"q:tokens", "q:j:tokens"} {
		meaningProbes = append(meaningProbes, command("QPUSH", key, "again", "UNIQUE", "token", 1))
	}
}

// lease returns the receipts for some jobs, which stay leased for centuries.
func (s *scribe) lease(key string, count int) (receipts []string) {
	for _, job := range s.do("QLEASE", 0, times.Replace("$millis"), 1, key, "COUNT", count).Elems {
		receipts = append(receipts, job.Elems[1].Text)
	}
	return receipts
}

func (s *scribe) failJobs(key string, count int) {
	for _, receipt := range s.lease(key, count) {
		s.do("QNACK", key, receipt)
	}
}

// storeJobs leaves every part that a list can set aside, both within its key's page and in chunks of its own.
func storeJobs(s *scribe) {
	s.do("LPUSH", "q:leases", numbered("job", 700))
	s.do("QEXTEND", "q:leases", s.lease("q:leases", 600)[3], 8_000_000_000_000)

	// These are out of order, and more than one run of a schedule takes.
	var pushes [][]string
	for n := range 40 {
		pushes = append(pushes, command("QPUSH", "q:delayed", padded(n, 40_000), "AT", 16_000_000_000_000+n*17%40))
	}
	s.together(pushes)

	s.run(`
		QPUSH q:tokens first UNIQUE token $millis
		POLICY SET q:stuck MAX-DELIVERIES 1; SET {q:stuck}:dead text; LPUSH q:stuck a b c
		POLICY SET q:shared:* MAX-DELIVERIES 1 DEAD-LETTER q:failed; LPUSH q:shared:1 a b; LPUSH q:shared:2 c d
		LPUSH q:returned a b c`)
	for _, key := range []string{"q:stuck", "q:shared:1", "q:shared:2", "q:returned"} {
		s.failJobs(key, 2)
	}
}

// journalJobs also brings out what only a change shows of the stored forms: counts, origins and IDs.
func journalJobs(s *scribe) {
	s.lease("q:returned", 3)
	s.do("QCANCEL", "q:delayed", s.do("QPENDING", "q:delayed", "COUNT", 5).Elems[1].Elems[4].Field("id").Text)
	s.do("QACK", "q:leases", s.do("QPENDING", "q:leases", "COUNT", 5).Elems[1].Elems[4].Field("id").Text)
	s.run(`
		QREDRIVE q:shared:2; QREDRIVE q:stuck COUNT 1
		QPUSH q:j:now a; QPUSH q:j:delayed a DELAY $millis; QPUSH q:j:delayed b AT $future
		QPUSH q:j:tokens a DELAY $millis UNIQUE token $millis
		LPUSH q:j:leases a b c d e`)
	receipts := s.lease("q:j:leases", 5)
	s.run(fmt.Sprintf(
		"QACK %[1]s %s; QNACK %[1]s %[3]s; QNACK %[1]s %[4]s DELAY $millis; QEXTEND %[1]s %[5]s 8000000000000",
		"q:j:leases", receipts[0], receipts[1], receipts[2], receipts[3]))

	// Timers bring a delayed job out, back, and to the dead-letter key.
	s.run(`
		POLICY SET q:j:timed MAX-DELIVERIES 2 BACKOFF 1; QPUSH q:j:timed kept AT $future; QPUSH q:j:timed a DELAY 1
		QLEASE 0 1 1 q:j:timed; QLEASE 0 1 1 q:j:timed; BLMOVE {q:j:timed}:dead q:j:buried LEFT LEFT 0`)
}
