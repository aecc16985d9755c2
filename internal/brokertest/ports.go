package brokertest

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// ReservedAddr returns a loopback address that stays free for a server which the test stops and starts. Its
// port is below those that the system hands out, and until the test ends the same port in UDP is held to
// keep other tests from choosing it.
func ReservedAddr(t testing.TB) string {
	t.Helper()
	const first, count = 10_000, 10_000
	for range 100 {
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(first+rand.IntN(count)))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if free, err := freeAddr(address); err == nil && free == address {
			t.Cleanup(func() { claim.Close() })
			return address
		}
		claim.Close()
	}
	t.Fatal("no port is free")
	return ""
}
