package brokertest

import (
	"cmp"
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Host is where every server of a test listens.
const Host = "127.0.0.1"

// PortOf returns the port of an address.
func PortOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

// ReservedAddr returns a loopback address that stays free for a server which the test stops and starts. Its
// port is below those that the system hands out, and until the test ends the same port in UDP is held to
// keep other tests from choosing it.
func ReservedAddr(t testing.TB) string {
	t.Helper()
	const first, count = 10_000, 10_000
	for range 100 {
		address := net.JoinHostPort(Host, strconv.Itoa(first+rand.IntN(count)))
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

// freeAddr returns a loopback address that nobody listens on: the preferred one if it can.
func freeAddr(preferred string) (string, error) {
	const anyPort = Host + ":0"
	listener, err := net.Listen("tcp", cmp.Or(preferred, anyPort))
	if err != nil {
		if listener, err = net.Listen("tcp", anyPort); err != nil {
			return "", err
		}
	}
	return listener.Addr().String(), listener.Close()
}
