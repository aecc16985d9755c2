package brokertest

import (
	"net"
	"testing"
)

// StartWithHTTP is [Start] with the HTTP port open. It also returns that port's host and number.
func StartWithHTTP(t testing.TB, flags ...string) (*Server, string) {
	t.Helper()
	addr, err := freeAddr("")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(addr)
	return start(t, "", append([]string{"--http-port", port}, flags...)), addr
}
