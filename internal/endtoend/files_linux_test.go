package endtoend

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.org/broker/internal/brokertest"
)

func limitFiles(t *testing.T, s *brokertest.Server, files uint64) {
	t.Helper()
	var limit unix.Rlimit
	must(t, unix.Prlimit(s.Pid, unix.RLIMIT_NOFILE, nil, &limit))
	limit.Cur = files
	must(t, unix.Prlimit(s.Pid, unix.RLIMIT_NOFILE, &limit, nil))
}

func TestClientsCannotTakeTheStoresFileDescriptors(t *testing.T) {
	s := brokertest.Start(t)
	first := s.Dial()
	first.Do("PING")
	limitFiles(t, s, 64)
	for range 200 {
		s.Dial()
	}
	await(t, first.Client, "rejected_connections", 200-64)

	for range 20 { // through several journal files
		first.Do("RPUSH", "q", strings.Repeat("v", 1<<20))
	}
	first.Expect("+OK", "SAVE")
	first.Expect("20", "LLEN", "q")
}
