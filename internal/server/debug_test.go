package server_test

import (
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestDebugSegfaultCrashesWithoutLosingAWrite(t *testing.T) {
	server := brokertest.Start(t, "--enable-debug-command", "yes")
	conn := server.Dial()
	conn.Expect("+OK", "SET", "k", "v")
	if _, err := conn.Client.Do("DEBUG", "SEGFAULT"); !brokertest.IsClosed(err) {
		t.Fatalf("got %v, want a closed connection", err)
	}
	if server.Wait() == 0 {
		t.Error("the server reported a clean exit")
	}
	server.Restart()
	server.Dial().Expect(`"v"`, "GET", "k")
}
