package brokertest

import (
	"errors"
	"net"
	"testing"
)

func TestARestartMovesToAnotherPortIfItsOwnIsTaken(t *testing.T) {
	server := Start(t)
	server.Dial().Expect("+OK", "SET", "k", "v")
	server.Kill()
	thief, err := net.Listen("tcp", server.Addr)
	for err != nil { // another process was quicker, so the server moves on
		server.Restart()
		server.Kill()
		thief, err = net.Listen("tcp", server.Addr)
	}
	defer thief.Close()
	go func() {
		for conn, err := thief.Accept(); err == nil; conn, err = thief.Accept() {
			conn.Close()
		}
	}()

	if err := server.launchOnce(); !errors.Is(err, errPortTaken) {
		t.Fatalf("starting on a taken port: %v", err)
	}
	server.Restart()
	server.Dial().Expect(`"v"`, "GET", "k")
}

// failureSpy notes a failure instead of failing.
type failureSpy struct {
	testing.TB
	failed bool
}

func (s *failureSpy) Errorf(string, ...any) { s.failed = true }

func TestARaceOrPanicInTheLogFailsTheTest(t *testing.T) {
	for log, want := range map[string]bool{
		"==================\nWARNING: DATA RACE\n": true,
		"ready\npanic: index out of range\n":       true,
		"ready, and no panic: all is well\n":       false,
	} {
		spy := &failureSpy{TB: t}
		server := &Server{t: spy, log: newLog(t)}
		_, _ = server.log.WriteString(log)
		server.cleanUp()
		if spy.failed != want {
			t.Errorf("%q: failed = %t, want %t", log, spy.failed, want)
		}
	}
}
