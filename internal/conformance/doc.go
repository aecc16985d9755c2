// Package conformance holds the stored fixtures and the randomised tests of the whole broker. Those are seeded, and a
// failure names its seed. The manual gives the long runs of those for replicas, backlogs and policies.
//
// # The differential test
//
// TestDifferential sends the same random commands to the broker and to Redis 8.8, and compares every reply and
// keyspace event. Now and then it checkpoints, kills or stops the broker, and compares all that the two hold.
// A new type plugs in as a diff_*_test.go file that declares a family and adds it in an init function.
//
//	DIFF_SEEDS     a seed or a range of them, as in 7 or 1-100 (default 1-6); odd seeds speak RESP3
//	DIFF_STEPS     steps for each seed (default 2500)
//	DIFF_FAMILIES  a choice of families by name, as in lists,streams,groups (default all)
//	DIFF_RESTARTS  the mean number of steps between restarts, or 0 for none (default 600)
//
// With BROKER_TEST_SERVER set to a redis-server it compares Redis with Redis, so any failure is a false alarm.
// Restarts are then off by default, because Redis does not reload exactly what it held.
//
// # The crash test
//
// TestCrash kills the broker under mixed load, restarts it, and checks what it holds against what it had answered.
// A new type plugs in as a crash_*_test.go file that declares a workload and adds it in an init function.
//
//	CRASH_ROUNDS  how many times to kill it (default 6)
//	CRASH_SEED    chooses the moments (default 1)
//
// # The stored fixtures
//
// TestStoredFixturesOpenWhole starts the broker on each directory in testdata, and compares all that it holds with
// what the release that wrote it answered. A failure means that a stored form, or what a command does on replay,
// has changed: mend the code, never the fixture.
//
// TestWriteFixtures has the recipes, and fails unless they journal every write command. For a new format:
//
//	FIXTURE_WRITE=1 go test ./internal/conformance -run WriteFixtures
package conformance
